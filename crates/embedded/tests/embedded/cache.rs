//! Converting folders, and surviving whatever is found in the cache.

use std::fs::{self, File};
use std::time::SystemTime;

use playcall_embedded::{Phase, Source};
use serde_json::json;

use crate::tiny::{BYTES_PER_TOKEN, Tiny, are_close, load, probe};

#[tokio::test]
async fn a_folder_is_converted_once_and_again_when_it_changes() {
    let tiny = Tiny::new();
    let (model, progress) = load(tiny.options()).await.unwrap();
    assert!(progress.last().is_some_and(|last| last.phase == Phase::Converting && last.done == last.total));
    assert_eq!(load(tiny.options()).await.unwrap().1, []);
    model.warm(&"hello".into()).await.unwrap();

    tiny.write_weights(2);
    let weights = File::options().write(true).open(tiny.folder().join("model.safetensors")).unwrap();
    weights.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let changed = tiny.load().await;
    changed.warm(&"hello".into()).await.unwrap();
    assert!(!are_close(&probe(&changed, "hello").await, &probe(&model, "hello").await));
    assert_eq!((tiny.cached("gguf").len(), tiny.cached("kv").len()), (1, 2));
}

#[tokio::test]
async fn shards_make_the_same_model() {
    let tiny = Tiny::new();
    let single = probe(&tiny.load().await, "hello").await;
    tiny.shard();
    assert_eq!(probe(&tiny.load().await, "hello").await, single);
}

#[tokio::test]
async fn loads_at_the_same_time_convert_once() {
    let tiny = Tiny::new();
    let loads = futures_util::future::try_join_all((0..4).map(|_| load(tiny.options()))).await.unwrap();
    let converted =
        loads.iter().filter(|(_, progress)| progress.iter().any(|each| each.phase == Phase::Converting));
    assert_eq!(converted.count(), 1);
}

#[tokio::test]
async fn a_damaged_model_file_is_made_again() {
    let tiny = Tiny::new();
    let expected = probe(&tiny.load().await, "hello").await;
    let file = tiny.cached("gguf").remove(0);
    let whole = fs::read(&file).unwrap();
    for damaged in [&[][..], b"rubbish", &whole[..100], &whole[..whole.len() - 64]] {
        fs::remove_file(&file).unwrap();
        fs::write(&file, damaged).unwrap();
        fs::write(file.with_extension("partial"), "left by a killed process").unwrap();
        assert_eq!(probe(&tiny.load().await, "hello").await, expected);
        assert!(tiny.cached("partial").is_empty());
    }
}

#[tokio::test]
async fn a_prefix_from_disk_gives_the_same_scores_even_if_its_file_is_damaged() {
    let tiny = Tiny::new();
    let (prefix, prompt) = ("shared start, then examples", "shared start, then examples and a question");
    let expected = probe(&tiny.load().await, prompt).await;
    tiny.load().await.warm(&prefix.into()).await.unwrap();
    let file = tiny.cached("kv").remove(0);
    let whole = fs::read(&file).unwrap();
    for contents in [&whole[..], &whole[..50], &vec![0x3c; whole.len()], &[]] {
        fs::write(&file, contents).unwrap();
        let model = tiny.load().await;
        probe(&model, "shared start, known already").await;
        model.warm(&prefix.into()).await.unwrap();
        assert!(are_close(&probe(&model, prompt).await, &expected));
        assert_eq!(fs::read(&file).unwrap().len(), whole.len());
    }
}

#[tokio::test]
async fn warming_uses_the_file_in_place_of_the_model() {
    let tiny = Tiny::new();
    let model = tiny.load().await;
    model.warm(&"first".into()).await.unwrap();
    let first = tiny.cached("kv").remove(0);
    model.warm(&"other".into()).await.unwrap();
    fs::rename(tiny.cached("kv").iter().find(|file| **file != first).unwrap(), first).unwrap();

    let restarted = tiny.load().await;
    restarted.warm(&"first".into()).await.unwrap();
    assert!(are_close(&probe(&restarted, "first").await, &probe(&model, "other").await));
}

#[tokio::test]
async fn prefixes_on_disk_stay_within_their_limit() {
    let tiny = Tiny::new();
    let mut options = tiny.options();
    options.prefix_disk_bytes = 25 * BYTES_PER_TOKEN as u64;
    let (model, _) = load(options).await.unwrap();
    for prefix in ["a".repeat(10), "b".repeat(10), "c".repeat(10), "d".repeat(30)] {
        model.warm(&prefix.as_str().into()).await.unwrap();
    }
    assert_eq!(tiny.cached("kv").len(), 2);
}

#[tokio::test]
async fn an_unusable_folder_is_explained_in_one_line() {
    let tiny = Tiny::new();
    for (change, expected) in [
        (json!({ "model_type": "gpt2" }), "the architecture \"gpt2\""),
        (json!({ "rope_scaling": { "factor": 8 } }), "scaled rotary positions"),
        (json!({ "num_key_value_heads": 0 }), "do not fit together"),
        (json!({ "hidden_size": "wide" }), "config.json is not valid"),
        (json!({ "hidden_size": 64 }), "does not match its config.json"),
        (json!({ "num_hidden_layers": 3 }), "model.layers.2"),
        (json!({ "vocab_size": 100 }), "more tokens than its weights"),
    ] {
        tiny.write_config(change);
        let message = load(tiny.options()).await.unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains('\n'), "{message}");
    }
}

#[test]
fn a_source_is_the_default_a_folder_or_a_repository() {
    assert_eq!(Source::parse(""), Ok(Source::default()));
    assert_eq!(Source::parse("tests/embedded"), Ok(Source::Folder("tests/embedded".into())));
    assert_eq!(Source::parse("owner/name-1.7B"), Ok(Source::Repo("owner/name-1.7B".into())));
    for wrong in ["name", "./missing", "a/b/c", "../b", "a/b?c"] {
        assert!(Source::parse(wrong).is_err(), "{wrong}");
    }
}
