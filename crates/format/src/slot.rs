use regex_lite::Regex;

use crate::diagnostic::Span;

/// A piece of data that a conversation collects.
#[derive(Debug, Clone, Default)]
pub struct Slot {
    /// The name, with `entity:` before it if it is not the caller's.
    pub key: String,
    pub kind: SlotType,
    /// The members of an enum, or the items that an array may hold.
    pub values: Vec<String>,
    pub description: Option<String>,
    /// The question to ask when the engine does the asking.
    pub ask: Option<String>,
    pub required: bool,
    /// Whether the slot must be confirmed, where that differs from its step's gate.
    pub hard: Option<bool>,
    /// Only a tool or a rule writes it.
    pub authoritative: bool,
    /// Masked everywhere but in the tools that use it.
    pub sensitive: bool,
    /// Slots and results that a new value makes stale.
    pub invalidates: Vec<String>,
    pub resolve_from: Option<ResolveFrom>,
    /// The Director may work the value out from the caller's words or a result, instead of repeating them.
    pub derived: bool,
    pub allow_empty: bool,
    pub future_only: bool,
    /// Bounds on a number, or on the length of text, a phone number or a list.
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// Must match the whole value.
    pub pattern: Option<Regex>,
    pub(crate) span: Span,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SlotType {
    #[default]
    Str,
    Int,
    Float,
    Bool,
    Enum,
    Date,
    Time,
    Array,
    Object,
    Phone,
    Email,
}

/// Limits a slot to the ids in a list that a tool returned.
#[derive(Debug, Clone)]
pub struct ResolveFrom {
    pub result: String,
    pub list_field: String,
    pub name_field: String,
    pub id_field: String,
}

impl SlotType {
    /// Each type's name comes before its other spellings.
    pub(crate) const NAMES: [(&str, SlotType); 19] = [
        ("str", SlotType::Str),
        ("int", SlotType::Int),
        ("float", SlotType::Float),
        ("bool", SlotType::Bool),
        ("enum", SlotType::Enum),
        ("date", SlotType::Date),
        ("time", SlotType::Time),
        ("array", SlotType::Array),
        ("object", SlotType::Object),
        ("phone", SlotType::Phone),
        ("email", SlotType::Email),
        ("string", SlotType::Str),
        ("text", SlotType::Str),
        ("integer", SlotType::Int),
        ("number", SlotType::Float),
        ("boolean", SlotType::Bool),
        ("list", SlotType::Array),
        ("dict", SlotType::Object),
        ("map", SlotType::Object),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(_, kind)| *kind == self).map_or("str", |(name, _)| name)
    }
}

impl Slot {
    /// The key without its entity.
    pub fn name(&self) -> &str {
        self.key.split_once(':').map_or(&self.key, |(_, name)| name)
    }

    /// The key as words that can be spoken: `partner:first_name` is "partner's first name".
    pub fn label(&self) -> String {
        let words = name_words(self.name());
        // A resolved id is spoken by its name.
        let spoken = match words.split_last() {
            Some((last, rest)) if last == "id" && self.resolve_from.is_some() && !rest.is_empty() => rest,
            _ => &words,
        };
        match self.key.split_once(':') {
            Some((entity, _)) => format!("{}'s {}", entity.replace('_', " "), spoken.join(" ")),
            None => spoken.join(" "),
        }
    }

    /// Whether it is named for the long number on a payment card.
    pub fn is_card_number(&self) -> bool {
        let about_it = ["card", "cardnumber", "credit", "debit", "payment", "number", "no", "num"];
        self.sensitive && name_words(self.name()).iter().all(|word| about_it.contains(&word.as_str()))
    }

    /// Whether a date is looked for in the past when the caller leaves its year or century open.
    pub fn looks_back(&self) -> bool {
        let past = ["birth", "birthday", "birthdate", "dob", "born", "purchase", "incident", "last", "since"];
        !self.future_only && name_words(self.name()).iter().any(|word| past.contains(&word.as_str()))
    }
}

/// The lower-case words of a `snake_case`, `kebab-case` or `camelCase` name.
pub(crate) fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for character in name.chars() {
        if after_lower && character.is_uppercase() {
            spaced.push(' ');
        }
        after_lower = character.is_lowercase();
        spaced.extend(character.to_lowercase());
    }
    spaced.split([' ', '_', '-', '.']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether a slot of this name holds a card, a CVV, a PIN or a password.
pub(crate) fn sensitive_by_name(name: &str) -> bool {
    let words = name_words(name);
    let has = |any: &[&str]| words.iter().any(|word| any.contains(&word.as_str()));
    let about_it =
        ["type", "brand", "name", "holder", "network", "last4", "last", "ok", "reset", "has", "issue"];
    // "PIN code" and "pincode" are also India's postcode, but masking one is the lesser harm.
    let secret = ["card", "cardnumber", "cvv", "cvv2", "cvc", "pin", "password", "passcode", "otp", "ssn"];
    (has(&secret) || has(&["security"]) && has(&["code", "number"])) && !has(&about_it)
}
