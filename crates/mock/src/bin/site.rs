//! The page and the search endpoint of `examples/seo-audit`.

fn main() -> std::process::ExitCode {
    playcall_mock::serve_example(8788, "Audit this address.", playcall_mock::bakery_site)
}
