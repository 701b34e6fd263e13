//! An adapter changes its own handle's answers, and no others.

use std::collections::HashMap;
use std::ops::ControlFlow;

use candle_core::{Device, Tensor};
use playcall_embedded::Adapter;

use crate::tiny::{MLP_WIDTH, Tiny, WIDTH, are_close, probe};

fn go_on(_: &str) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn adapter(layers: usize, strength: f32) -> Adapter {
    let row = |length, scale: f32| {
        Tensor::from_iter((0..length).map(|at| scale * (at as f32).sin()), &Device::Cpu)?.unsqueeze(0)
    };
    let factors = |layer| {
        [
            (format!("{layer}.gate_up.down"), row(WIDTH, 1.0).unwrap()),
            (format!("{layer}.gate_up.up"), row(2 * MLP_WIDTH, strength).unwrap()),
        ]
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    let tensors: HashMap<_, _> = (0..layers).flat_map(factors).collect();
    candle_core::safetensors::save(&tensors, file.path()).unwrap();
    Adapter::parse(&std::fs::read(file.path()).unwrap()).unwrap()
}

#[tokio::test]
async fn an_adapter_changes_its_own_answer_and_no_other() {
    let (tiny, text) = (Tiny::new(), "the same words");
    let (model, prompt) = (tiny.load().await, text.into());
    let before = probe(&model, text).await;
    let plain = model.generate(&prompt, 12, go_on).await.unwrap().text;
    for (strength, is_the_same) in [(0.0, true), (3.0, false)] {
        let adapted = model.adapted(adapter(2, strength)).await.unwrap().unwrap();
        let answer = adapted.generate(&prompt, 12, go_on).await.unwrap();
        assert_eq!((answer.text == plain, answer.usage.cached), (is_the_same, 0));
        adapted.warm(&prompt).await.unwrap();
    }
    let again = model.generate(&prompt, 12, go_on).await.unwrap();
    assert_eq!((again.text, again.usage.cached), (plain, again.usage.input));
    assert!(are_close(&probe(&model, text).await, &before));
}

#[tokio::test]
async fn an_adapter_for_another_shape_is_refused() {
    let tiny = Tiny::new();
    assert!(tiny.load().await.adapted(adapter(3, 1.0)).await.unwrap().is_none());
    assert!(Adapter::parse(b"no tensors").is_err());
}
