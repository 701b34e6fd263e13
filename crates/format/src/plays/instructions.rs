//! A play's body. It is no template: only `{{inputs.key}}` means anything.

use crate::diagnostic::Span;

#[derive(Debug, Clone, Default)]
pub struct Instructions {
    text: String,
    placeholders: Vec<(Span, String)>,
}

impl Instructions {
    pub(super) fn new(text: &str) -> Self {
        let placeholder = |(start, opener): (usize, &str)| {
            let named = text[start + opener.len()..]
                .strip_prefix('{')?
                .trim_start_matches(' ')
                .strip_prefix("inputs.")?;
            let after = named.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '-');
            let key = Some(&named[..named.len() - after.len()]).filter(|key| !key.is_empty())?;
            let rest = after.trim_start_matches(' ').strip_prefix("}}")?;
            Some((start..text.len() - rest.len(), key.to_owned()))
        };
        Instructions {
            text: text.to_owned(),
            placeholders: text.match_indices('{').filter_map(placeholder).collect(),
        }
    }

    /// Whether the input of this name is written into it.
    pub fn places(&self, name: &str) -> bool {
        self.placeholders.iter().any(|(_, key)| key == name)
    }

    pub(super) fn placeholders(&self) -> &[(Span, String)] {
        &self.placeholders
    }

    /// The text with each placeholder replaced. What a value holds is never looked at.
    pub fn fill(&self, input: impl Fn(&str) -> String) -> String {
        let (mut filled, mut copied) = (String::new(), 0);
        for (span, key) in &self.placeholders {
            filled.extend([&self.text[copied..span.start], &input(key)]);
            copied = span.end;
        }
        filled + &self.text[copied..]
    }
}
