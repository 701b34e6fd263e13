//! Editing a file on request.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use playcall_models::{Chunk, Model, Reply, Request};
use playcall_runtime::Models;

/// Gives back the file that it was shown, with one word changed and no comments.
struct Careless;

impl Model for Careless {
    fn name(&self) -> &str {
        "careless"
    }

    fn stream(&self, request: Request) -> Reply {
        let shown = &request.messages[0].text;
        assert!(!shown.contains("s3cret"));
        let file = shown.split("```").nth(1).unwrap().replace("their name", "their full name");
        let lines: Vec<_> = file.lines().map(|line| line.split('#').next().unwrap().trim_end()).collect();
        stream::iter([Ok(Chunk::Text(format!("```{}```", lines.join("\n"))))]).boxed()
    }
}

#[tokio::test]
async fn an_edit_keeps_comments_and_the_secrets_that_the_model_never_saw() {
    let source =
        "# Reception\nenv:\n  TOKEN: s3cret\nplaybook:\n  - id: ask  # first\n    say: Ask for their name.\n";
    let models = Models::of(Arc::new(Careless));
    let draft = playcall_lab::build::edit(&models.talker, source, "Get the full name.").await.unwrap();
    for kept in ["# Reception", "# first", "s3cret", "their full name"] {
        assert!(draft.text.contains(kept), "{kept}: {}", draft.text);
    }
}
