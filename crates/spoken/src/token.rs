//! Splits text into words, digit groups and marks, in one spelling.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Word,
    Digits,
    Mark,
}

struct Token {
    kind: Kind,
    source: Range<usize>,
    normal: Range<usize>,
}

/// A text as tokens: lower case, ASCII digits, no accents, no apostrophes inside words ("thats", "oclock").
///
/// Any index may be asked for. Outside the text there is the empty word, so grammars need no bounds checks.
pub(crate) struct Tokens<'a> {
    source: &'a str,
    normal: String,
    tokens: Vec<Token>,
}

impl<'a> Tokens<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        let mut normal = String::with_capacity(source.len());
        let mut tokens: Vec<Token> = Vec::new();
        let mut open = None;
        for (start, raw) in source.char_indices() {
            let end = start + raw.len_utf8();
            let c = narrow(raw);
            if c.is_whitespace() {
                open = None;
                continue;
            }
            let inside_word = open == Some(Kind::Word) && source[end..].starts_with(char::is_alphabetic);
            let is_apostrophe = c == '\'' || (c == '"' && normal.ends_with('o'));
            if is_invisible(c) || (inside_word && is_apostrophe) {
                continue;
            }
            let kind = kind_of(c);
            let normal_start = normal.len();
            normal.extend(c.to_lowercase().filter_map(without_accent));
            match tokens.last_mut() {
                Some(last) if open == Some(kind) && kind != Kind::Mark => {
                    last.source.end = end;
                    last.normal.end = normal.len();
                }
                _ if normal.len() == normal_start => continue,
                _ => tokens.push(Token { kind, source: start..end, normal: normal_start..normal.len() }),
            }
            open = Some(kind);
        }
        Self { source, normal, tokens }
    }

    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    pub(crate) fn at(&self, i: usize) -> &str {
        self.tokens.get(i).map_or("", |token| &self.normal[token.normal.clone()])
    }

    pub(crate) fn before(&self, i: usize) -> &str {
        self.at(i.wrapping_sub(1))
    }

    pub(crate) fn contains(&self, word: &str) -> bool {
        (0..self.len()).any(|i| self.at(i) == word)
    }

    pub(crate) fn is_word(&self, i: usize) -> bool {
        self.kind(i) == Some(Kind::Word)
    }

    pub(crate) fn is_digits(&self, i: usize) -> bool {
        self.kind(i) == Some(Kind::Digits)
    }

    /// Whether a mark or an edge of the text is here.
    pub(crate) fn is_break(&self, i: usize) -> bool {
        matches!(self.kind(i), None | Some(Kind::Mark))
    }

    pub(crate) fn starts_clause(&self, i: usize) -> bool {
        self.is_break(i.wrapping_sub(1))
    }

    /// Whether the token touches the one before it, as "pm" does in "4pm".
    pub(crate) fn is_joined(&self, i: usize) -> bool {
        match (self.tokens.get(i.wrapping_sub(1)), self.tokens.get(i)) {
            (Some(left), Some(right)) => left.source.end == right.source.start,
            _ => false,
        }
    }

    /// Whether the token touches digits on both sides, as ":" does in "4:30".
    pub(crate) fn links_digits(&self, i: usize) -> bool {
        self.is_joined(i) && self.is_joined(i + 1) && self.is_digits(i - 1) && self.is_digits(i + 1)
    }

    /// The value of a group of digits of one of these lengths.
    pub(crate) fn integer(&self, i: usize, lengths: std::ops::RangeInclusive<usize>) -> Option<i32> {
        (self.is_digits(i) && lengths.contains(&self.at(i).len())).then(|| self.at(i).parse().ok())?
    }

    /// The index after the token if it is one of `words`.
    pub(crate) fn take(&self, i: usize, words: &[&str]) -> Option<usize> {
        words.contains(&self.at(i)).then_some(i + 1)
    }

    /// Steps over the token if it is one of `words`.
    pub(crate) fn skip(&self, i: usize, words: &[&str]) -> usize {
        self.take(i, words).unwrap_or(i)
    }

    /// The index after `words` if they come next, in order.
    pub(crate) fn sequence(&self, i: usize, words: &[&str]) -> Option<usize> {
        words.iter().zip(i..).all(|(word, j)| self.at(j) == *word).then_some(i + words.len())
    }

    /// The bytes that these tokens cover.
    pub(crate) fn span(&self, tokens: Range<usize>) -> Range<usize> {
        match self.tokens.get(tokens) {
            Some(covered @ [first, ..]) => first.source.start..covered[covered.len() - 1].source.end,
            _ => 0..0,
        }
    }

    /// These tokens as they were written.
    pub(crate) fn written(&self, tokens: Range<usize>) -> &'a str {
        &self.source[self.span(tokens)]
    }

    fn kind(&self, i: usize) -> Option<Kind> {
        self.tokens.get(i).map(|token| token.kind)
    }
}

fn kind_of(c: char) -> Kind {
    // Combining signs are not all alphabetic, but they belong to their word.
    let is_sign = matches!(c, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{963}');
    if c.is_ascii_digit() {
        Kind::Digits
    } else if c.is_alphabetic() || is_sign {
        Kind::Word
    } else {
        Kind::Mark
    }
}

/// The ASCII twin of a full-width character, a typographic mark or another script's digit.
pub(crate) fn narrow(c: char) -> char {
    // Arabic-Indic, Persian, Devanagari, Bengali, Gurmukhi, Gujarati, Tamil, Telugu, Kannada, Malayalam, Thai.
    const ZEROS: [u32; 11] = [0x660, 0x6f0, 0x966, 0x9e6, 0xa66, 0xae6, 0xbe6, 0xc66, 0xce6, 0xd66, 0xe50];
    let code = u32::from(c);
    match c {
        _ if c.is_ascii() && c != '`' => c,
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(code - 0xfee0).unwrap_or(c),
        '`' | '‘' | '’' | 'ʼ' | '´' | '′' => '\'',
        '“' | '”' | '″' => '"',
        '\u{2010}'..='\u{2015}' | '−' => '-',
        '।' | '。' | '…' => '.',
        '¿' | '؟' => '?',
        '¡' => '!',
        _ => ZEROS.iter().find_map(|zero| char::from_digit(code.checked_sub(*zero)?, 10)).unwrap_or(c),
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{fe0f}' | '\u{feff}')
}

fn without_accent(c: char) -> Option<char> {
    Some(match c {
        '\u{300}'..='\u{36f}' => return None,
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ò'..='ö' => 'o',
        'ù'..='ü' => 'u',
        _ => c,
    })
}
