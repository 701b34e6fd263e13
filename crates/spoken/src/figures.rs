/// The numbers in a text, in digits or in words. "One" is too often no number.
pub fn figures(text: &str) -> Vec<String> {
    let plain = text.replace(',', "").replace(":00", "").replace(".00", "");
    let in_digits =
        plain.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).map(str::to_owned);
    let in_words = crate::numbers(text).into_iter().filter(|found| {
        let words = &text[found.span.clone()];
        !words.contains(char::is_numeric) && found.value != 1.0
    });
    in_digits.chain(in_words.map(|found| found.value.to_string())).collect()
}
