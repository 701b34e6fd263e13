//! An adapter changes one answer, and nothing after it.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use candle_core::{Device, Tensor};
use playcall_embedded::{Adapter, Error};

use crate::tiny::{MLP_WIDTH, Tiny, WIDTH, are_close, probe};

fn go_on(_: &str) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

fn adapter(layers: usize, strength: f32) -> Arc<Adapter> {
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
    Arc::new(Adapter::parse(&std::fs::read(file.path()).unwrap()).unwrap())
}

#[tokio::test]
async fn an_adapter_changes_its_own_answer_and_no_other() {
    let (tiny, text) = (Tiny::new(), "the same words");
    let (model, prompt) = (tiny.load().await, text.into());
    let before = probe(&model, text).await;
    let plain = model.generate(&prompt, 12, go_on).await.unwrap().text;
    assert_eq!(model.generate_adapted(&adapter(2, 0.0), &prompt, 12, go_on).await.unwrap().text, plain);
    assert_ne!(model.generate_adapted(&adapter(2, 3.0), &prompt, 12, go_on).await.unwrap().text, plain);
    assert!(are_close(&probe(&model, text).await, &before));
}

#[tokio::test]
async fn an_adapter_for_another_shape_is_refused() {
    let tiny = Tiny::new();
    let (model, deeper) = (tiny.load().await, adapter(3, 1.0));
    assert!(!model.takes(&deeper).await.unwrap());
    assert!(matches!(model.generate_adapted(&deeper, &"a".into(), 1, go_on).await, Err(Error::Model(_))));
    assert!(Adapter::parse(b"no tensors").is_err());
}
