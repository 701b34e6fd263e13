//! Writes a form line by line. Where the model is unsure, it tries several lines and judges each once it has seen it whole.

use std::ops::ControlFlow;

use playcall_embedded::{Embedded, Prompt};
use playcall_format::text::among;

use crate::oracle::Result;

const MOST_LINES: usize = 32;
const MOST_LINE_TOKENS: usize = 60;
const OPENINGS: usize = 6;
/// A first token this likely is tried alone at first, and one this unlikely never.
const LIKELY: f32 = 0.5;
const UNLIKELY: f32 = 0.03;
/// What the model learnt to say after a mistake.
const TAKEN_BACK: &str = " wrong";
const DOUBT_POWER: i32 = 3;
/// How the lines after the questions begin.
const CLOSING: &str = "name phone email if close fact rule lookup";
/// There is one way to stop asking and there are many to go on, so stopping looks likelier than it is.
const CLOSING_DISCOUNT: f32 = 0.4;

struct Line {
    text: String,
    /// Of its first token, less for a closing line, and less for a question that the model doubts.
    chance: f32,
    /// Of a question's other tokens.
    fluency: f32,
}

impl Line {
    fn opening(text: String, chance: f32) -> Self {
        let discount = if is_closing(&text) { CLOSING_DISCOUNT } else { 1.0 };
        Line { text, chance: chance * discount, fluency: 1.0 }
    }

    fn worth(&self) -> f32 {
        self.chance * self.fluency
    }
}

fn is_closing(opening: &str) -> bool {
    opening.trim().is_empty() || among(CLOSING, opening.trim())
}

/// `prompt` ends within the form's first line.
pub(super) async fn rest_of_form(model: &Embedded, prompt: &str) -> Result<String> {
    let first = model.generate(&prompt.into(), MOST_LINE_TOKENS, until_the_line_ends).await?;
    let mut form = first.text.trim_end().to_owned();
    for _ in 0..MOST_LINES {
        match best_line(model, &format!("{prompt}{form}\n").as_str().into()).await? {
            Some(line) if !line.text.trim().is_empty() => form = format!("{form}\n{}", line.text),
            _ => break,
        }
    }
    Ok(form)
}

async fn best_line(model: &Embedded, before: &Prompt) -> Result<Option<Line>> {
    let mut tokens = model.next_tokens(before, OPENINGS).await?;
    tokens.retain(|(token, _)| token.starts_with(char::is_whitespace));
    let mut openings: Vec<_> =
        tokens.into_iter().map(|(token, chance)| Line::opening(token, chance)).collect();
    openings.sort_by(|a, b| b.chance.total_cmp(&a.chance));
    let is_alone = openings.first().is_some_and(|it| it.chance > LIKELY || is_closing(&it.text));
    let mut others = openings.split_off(usize::from(is_alone));
    let mut tried = finished(model, before, openings).await?;
    let to_beat = tried.first().map_or(0.0, |it| it.chance);
    others.retain(|it| it.chance > to_beat && (it.chance > UNLIKELY || is_closing(&it.text)));
    tried.extend(finished(model, before, others).await?);
    Ok(tried.into_iter().max_by(|a, b| a.worth().total_cmp(&b.worth())))
}

/// Writes each line to its end, and judges those that are questions.
async fn finished(model: &Embedded, before: &Prompt, mut lines: Vec<Line>) -> Result<Vec<Line>> {
    let open: Vec<_> = lines.iter_mut().filter(|it| !it.text.contains('\n')).collect();
    let openings: Vec<_> = open.iter().map(|it| it.text.clone()).collect();
    let rests = model.generate_each(before, openings.clone(), MOST_LINE_TOKENS, until_the_line_ends).await?;
    let (mut questions, mut stages) = (Vec::new(), Vec::new());
    for ((line, opening), rest) in open.into_iter().zip(openings).zip(rests) {
        line.text.push_str(rest.text.trim_end());
        if line.text.ends_with('?') {
            stages.extend([opening, line.text.clone(), format!("{}{TAKEN_BACK}", line.text)]);
            questions.push(line);
        }
    }
    let scores = model.score(before, stages).await?;
    for (line, [begun, asked, taken_back]) in questions.into_iter().zip(scores.as_chunks().0) {
        line.chance *= (1.0 - (taken_back - asked).exp()).powi(DOUBT_POWER);
        line.fluency = (asked - begun).exp();
    }
    Ok(lines)
}

fn until_the_line_ends(piece: &str) -> ControlFlow<()> {
    if piece.contains(['\n', '?']) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
