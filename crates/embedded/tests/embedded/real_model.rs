//! Trained weights show that the forward pass is right, which random ones cannot.

use std::ops::ControlFlow;
use std::sync::mpsc;

use playcall_embedded::{Embedded, Finish, Options, Prompt, Source};

async fn load() -> Embedded {
    let source = Source::Repo("HuggingFaceTB/SmolLM2-135M-Instruct".into());
    Embedded::load(Options::from_env(source).unwrap(), |_| {}).await.unwrap()
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn it_answers_a_question_and_ends_its_turn() {
    let prompt =
        Prompt::new().system("Answer in one sentence.").user("What is the capital of France?").reply();
    let answer = load().await.generate(&prompt, 60, |_| ControlFlow::Continue(())).await.unwrap();
    assert!(answer.text.contains("Paris") && answer.finish == Finish::Complete, "{answer:?}");
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn it_picks_a_name_from_the_callers_words_after_a_restart() {
    let examples = Prompt::from(
        "Caller: it's Tom Hill here\nName: Tom Hill\n\nCaller: book Ann in\nName: Ann\n\nCaller:",
    );
    load().await.warm(&examples).await.unwrap();
    let model = load().await;
    model.warm(&examples).await.unwrap();
    let prompt = examples.text(" hi this is Priya Raman and I need a haircut\nName:");
    let spans = [" Priya Raman\n", " Raman and\n", " a haircut\n", " this is\n"];
    let scores = model.score_within(&prompt, spans, 1.0).await.unwrap();
    assert!(scores[0] > -3.0 && scores[1..] == [f32::NEG_INFINITY; 3], "{scores:?}");
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn a_loop_is_cut_short_and_characters_arrive_whole() {
    let (pieces, received) = mpsc::channel();
    let on_text = move |piece: &str| {
        pieces.send(piece.to_owned()).unwrap();
        ControlFlow::Continue(())
    };
    let answer = load().await.generate(&"🦀 予約 ".repeat(8).trim_end().into(), 100, on_text).await.unwrap();
    assert_eq!(answer.finish, Finish::Repeating);
    assert!(answer.text.contains("🦀 予約") && !answer.text.contains('\u{fffd}'), "{answer:?}");
    assert_eq!(received.try_iter().collect::<String>(), answer.text);
}
