use serde_json::json;

use crate::{Request, Response};

const PAGE: &str = r#"<!doctype html>
<html><head><title>Home</title><meta name="description" content="Bread."><script>track()</script></head>
<body>
<h1>Riverside Bakery</h1>
<h1>Welcome!</h1>
<img src="/loaf.jpg">
<p>We bake sourdough every morning. For our opening hours, <a href="/hours">click here</a>.</p>
</body></html>"#;

/// What `examples/seo-audit` audits: a bakery's page with faults, and a search endpoint in SearXNG's form.
pub fn bakery_site(request: &Request) -> Response {
    match request.path.split('?').next() {
        Some("/") => Response::status(200).header("content-type", "text/html; charset=utf-8").body(PAGE),
        Some("/search") => Response::json(
            200,
            json!({"results": [{
                "title": "Sourdough bakery in Riverside, open daily | Mill Lane",
                "url": "https://example.com/mill-lane",
                "content": "Prices, opening hours and next-day ordering for fresh sourdough.",
            }]}),
        ),
        _ => Response::status(404),
    }
}
