//! A tool's request body.

use percent_encoding::percent_decode_str;

use super::Lowering;
use crate::lint::Place;
use crate::read::{Kind, Node};
use crate::{Body, Expr, Template};

impl Lowering<'_> {
    /// Text is read by the request's Content-Type, so that its values can be escaped for it.
    pub(super) fn whole_body(&mut self, node: &Node, headers: Option<&Node>) -> Option<Body> {
        let document = node.get("_template").filter(|_| node.entries().len() == 1).unwrap_or(node);
        let Some(text) = document.as_text().map(str::trim) else { return self.body(node) };
        let mut headers = headers.into_iter().flat_map(Node::entries);
        let content_type = headers.find(|header| header.key.eq_ignore_ascii_case("content-type"));
        let content_type =
            content_type.and_then(|header| header.value.as_text()).unwrap_or_default().to_lowercase();
        match text.chars().next()? {
            _ if content_type.contains("text/plain") => {
                self.template(document, Place::Request).map(Body::Text)
            }
            '{' | '[' => {
                let compiled = Template::compile_json(text);
                self.checked(document, "template", compiled, Template::names, Place::Request)
                    .map(Body::Document)
            }
            _ if content_type.contains("x-www-form-urlencoded") => Some(self.form(document, text)),
            _ => {
                let fix = "write it as JSON, or set Content-Type to application/x-www-form-urlencoded or text/plain";
                self.report.error(&document.span, "this body is not JSON", fix);
                None
            }
        }
    }

    fn form(&mut self, node: &Node, text: &str) -> Body {
        let decoded = |text: &str| match text.contains('{') {
            true => text.to_owned(),
            false => percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned(),
        };
        let field = |pair: &str| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = Node::made(Kind::Scalar { text: decoded(value).into(), quoted: true }, &node.span);
            Some((decoded(key), self.body(&value)?))
        };
        Body::Map(text.split('&').filter(|pair| !pair.is_empty()).filter_map(field).collect())
    }

    fn body(&mut self, node: &Node) -> Option<Body> {
        match &node.kind {
            Kind::Scalar { text, .. } if Expr::sole(text).is_some() => {
                self.expr(node, Place::Request).map(Body::Typed)
            }
            Kind::Scalar { text, .. } if text.contains('{') => {
                self.template(node, Place::Request).map(Body::Text)
            }
            Kind::Null | Kind::Scalar { .. } => Some(Body::Literal(node.to_json())),
            Kind::List(items) => Some(Body::List(items.iter().filter_map(|item| self.body(item)).collect())),
            Kind::Map(entries) => Some(Body::Map(
                entries
                    .iter()
                    .filter_map(|entry| Some((entry.key.to_string(), self.body(&entry.value)?)))
                    .collect(),
            )),
        }
    }
}
