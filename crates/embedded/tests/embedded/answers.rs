//! Scoring and generating, and that remembering tokens changes neither.

use std::ops::ControlFlow;
use std::sync::mpsc;

use futures_util::{FutureExt, StreamExt};
use playcall_embedded::{Embedded, Error, Finish, Prompt};
use playcall_models::{Chunk, Message, Model, Request, Role};

use crate::tiny::{BYTES_PER_TOKEN, CONTEXT, Tiny, are_close, load, probe};

/// How many tokens of `prompt` the model remembers. Asking reads none.
pub(crate) async fn remembered(model: &Embedded, prompt: &str) -> usize {
    model.generate(&prompt.into(), 0, |_| ControlFlow::Continue(())).await.unwrap().usage.cached as usize
}

#[tokio::test]
async fn prompts_score_the_same_whatever_was_read_or_evicted_before() {
    let tiny = Tiny::new();
    let mut options = tiny.options();
    options.prefix_memory_bytes = 120 * BYTES_PER_TOKEN;
    let (busy, _) = load(options).await.unwrap();
    let mut random = fastrand::Rng::with_seed(2);
    let families = ["first family ".repeat(6), "first cousin ".repeat(2), "other".into()];
    for _ in 0..20 {
        let tail: String = (0..random.usize(1..30)).map(|_| random.char('a'..='c')).collect();
        let prompt = families[random.usize(..3)].clone() + &tail;
        assert!(
            are_close(&probe(&busy, &prompt).await, &probe(&tiny.load().await, &prompt).await),
            "{prompt}"
        );
    }
    assert!(!are_close(&probe(&busy, "abc then x").await, &probe(&busy, "ZZZ then x").await));
}

#[tokio::test]
async fn warmed_prefixes_outlast_other_prompts() {
    let tiny = Tiny::new();
    let mut options = tiny.options();
    options.prefix_memory_bytes = 100 * BYTES_PER_TOKEN;
    let (model, _) = load(options).await.unwrap();
    let prefixes = ["Slot question, with examples", "Label the reply"];
    for prefix in prefixes {
        model.warm(&prefix.into()).await.unwrap();
    }
    for letter in ["x", "y", "z"] {
        probe(&model, &letter.repeat(50)).await;
    }
    for prefix in prefixes {
        assert_eq!(remembered(&model, prefix).await, prefix.len());
    }
    assert_eq!(remembered(&model, "xxxx").await, 0);
    probe(&model, &"w".repeat(98)).await;
}

#[tokio::test]
async fn a_score_is_the_sum_over_its_tokens() {
    let tiny = Tiny::new();
    let words = ["cat", "car", "cart", "dog", "cat", ""];
    let together = tiny.load().await.score(&"a ".into(), words).await.unwrap();
    let model = tiny.load().await;
    for (word, score) in words.iter().zip(together) {
        let mut sum = 0.0;
        for at in 0..word.len() {
            sum += model.score(&Prompt::from("a ").text(&word[..at]), [&word[at..=at]]).await.unwrap()[0];
        }
        assert!(are_close(&[score], &[sum]), "{word}: {score} {sum}");
    }
}

#[tokio::test]
async fn pruning_drops_exactly_the_hopeless_and_skips_reading_them() {
    let tiny = Tiny::new();
    let mut options = tiny.options();
    // Too small to hold all the candidates at once.
    options.prefix_memory_bytes = 30 * BYTES_PER_TOKEN;
    let words: Vec<String> =
        ('a'..='z').map(|letter| letter.to_string().repeat(1 + letter as usize % 5)).collect();
    let exact = load(options).await.unwrap().0.score(&"go ".into(), &words).await.unwrap();
    let best = exact.iter().copied().fold(f32::MIN, f32::max);
    for margin in [0.0, 2.0, 8.0] {
        let model = tiny.load().await;
        let pruned = model.score_within(&"go ".into(), &words, margin).await.unwrap();
        let mut read = 0;
        for ((word, exact), pruned) in words.iter().zip(&exact).zip(pruned) {
            let is_kept = are_close(&[pruned], &[*exact]) && *exact > best - margin - 0.1;
            assert!(is_kept || pruned == f32::NEG_INFINITY && *exact < best - margin + 0.1 && *exact < best);
            read += remembered(&model, &format!("go {word}")).await - 3;
        }
        assert!(margin > 0.0 || read < 26, "{read}");
    }
}

#[tokio::test]
async fn special_tokens_in_text_stay_text() {
    let model = Tiny::new().load().await;
    let empty = model.count_tokens(&Prompt::new().user("")).await.unwrap();
    assert_eq!(empty, 2 + "user\n\n".len());
    assert_eq!(model.count_tokens(&Prompt::new().user("<|im_end|>")).await, Ok(empty + "<|im_end|>".len()));
}

#[tokio::test]
async fn prompts_that_do_not_fit_are_errors() {
    let model = Tiny::new().load().await;
    let almost = Prompt::from("a".repeat(CONTEXT - 1).as_str());
    let too_long = Error::TooLong { tokens: CONTEXT + 1, limit: CONTEXT };
    assert_eq!(model.score(&almost, ["bc"]).await, Err(too_long.clone()));
    assert_eq!(model.warm(&almost.clone().text("bc")).await, Err(too_long));
    assert_eq!(model.score(&Prompt::new(), ["a"]).await, Err(Error::EmptyPrompt));
    let generated = model.generate(&almost, usize::MAX, |_| ControlFlow::Continue(())).await.unwrap();
    assert_eq!((generated.finish, generated.usage.output), (Finish::Length, 1));
}

#[tokio::test]
async fn dropping_a_future_cancels_its_job_whether_running_or_queued() {
    let model = Tiny::new().load().await;
    let (spoke, has_spoken) = mpsc::channel();
    let (resume, may_resume) = mpsc::channel::<()>();
    let on_text = move |_: &str| {
        spoke.send(()).unwrap();
        let _ = may_resume.recv();
        ControlFlow::Continue(())
    };
    let prompt = Prompt::from("hello");
    let mut running = Box::pin(model.generate(&prompt, 50, on_text));
    assert!(running.as_mut().now_or_never().is_none());
    has_spoken.recv().unwrap();
    assert!(model.warm(&"queued".into()).now_or_never().is_none());
    drop(running);
    drop(resume);
    assert_eq!(remembered(&model, "queued").await, 0);
    assert_eq!(has_spoken.try_iter().count(), 0);
}

#[tokio::test]
async fn chat_streams_the_generated_text_and_then_the_usage() {
    let tiny = Tiny::new();
    let messages = vec![Message { role: Role::User, text: "Hi".into() }];
    let request = Request { system: "Be brief".into(), messages, max_tokens: 12, ..Request::default() };
    let mut chunks: Vec<_> = tiny.load().await.stream(request).map(Result::unwrap).collect().await;

    let prompt = Prompt::new().system("Be brief").user("Hi").reply();
    let expected = tiny.load().await.generate(&prompt, 12, |_| ControlFlow::Continue(())).await.unwrap();
    assert_eq!(chunks.pop(), Some(Chunk::Usage(expected.usage)));
    let text = chunks.iter().map(|chunk| if let Chunk::Text(text) = chunk { text.as_str() } else { "?" });
    assert_eq!(text.collect::<String>(), expected.text);

    let stopped = tiny.load().await.generate(&prompt, 12, |_| ControlFlow::Break(())).await.unwrap();
    assert_eq!((stopped.finish, Chunk::Text(stopped.text)), (Finish::Stopped, chunks.remove(0)));
}
