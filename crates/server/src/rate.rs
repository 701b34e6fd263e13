use tokio::time::Instant;

/// A token bucket.
pub(crate) struct Rate {
    per_second: f32,
    burst: f32,
    tokens: f32,
    counted: Instant,
}

impl Rate {
    pub(crate) fn new(per_second: f32, burst: f32) -> Self {
        Rate { per_second, burst, tokens: burst, counted: Instant::now() }
    }

    /// Takes a token, if there is one.
    pub(crate) fn allows(&mut self) -> bool {
        let now = Instant::now();
        let earned = (now - std::mem::replace(&mut self.counted, now)).as_secs_f32() * self.per_second;
        self.tokens = self.burst.min(self.tokens + earned);
        let allowed = self.tokens >= 1.0;
        self.tokens -= f32::from(allowed);
        allowed
    }
}
