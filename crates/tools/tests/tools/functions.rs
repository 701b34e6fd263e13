use playcall_engine::Outcome;
use playcall_tools::{FunctionError, Functions, Reach};
use serde_json::{Value, json};

use crate::{Rig, write};

async fn open(functions: Functions) -> Result<Rig, String> {
    Rig::open(json!([{"id": "charge", "type": "python"}]), json!({}), functions, Reach::default()).await
}

async fn outcome_of<F>(function: fn() -> F) -> Outcome
where
    F: Future<Output = Result<Value, FunctionError>> + Send + 'static,
{
    let mut functions = Functions::default();
    functions.register("charge", move |_| function());
    open(functions).await.unwrap().call("charge", write("")).await.outcome
}

#[tokio::test]
async fn a_function_gets_the_arguments_and_the_key() {
    let mut functions = Functions::default();
    functions.register("charge", |call| async move { Ok(json!([call.arguments, call.idempotency_key])) });
    let result = open(functions).await.unwrap().call("charge", write("")).await;
    assert_eq!((result.outcome, result.data), (Outcome::Ok, json!([{"amount": 5}, "key-1"])));
}

#[tokio::test(start_paused = true)]
async fn only_the_function_can_say_that_it_had_no_effect() {
    assert_eq!(outcome_of(|| async { Err(FunctionError::Failed("no".into())) }).await, Outcome::Failed);
    assert_eq!(outcome_of(|| async { Err(FunctionError::Unknown("lost".into())) }).await, Outcome::Unknown);
    assert_eq!(outcome_of(|| async { panic!("a bug") }).await, Outcome::Unknown);
    assert_eq!(outcome_of(std::future::pending).await, Outcome::Unknown);
}

#[tokio::test]
async fn a_missing_function_is_found_on_opening() {
    let error = open(Functions::default()).await.err().unwrap();
    assert!(error.contains("`charge` is a function that the host did not register"), "{error}");
}
