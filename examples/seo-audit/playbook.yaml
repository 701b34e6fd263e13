title: URL SEO Audit
inputs:
  url: { type: url, question: Which page should be audited? }
search:
  provider: searxng
  # `cargo run -p playcall-mock --bin site` answers here. SEARXNG_URL names a real one.
  url: http://127.0.0.1:8788
