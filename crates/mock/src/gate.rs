use tokio::sync::watch;

/// Holds responses until a test releases them, so that races need no sleeps.
#[derive(Debug, Clone, Default)]
pub struct Gate(watch::Sender<State>);

#[derive(Debug, Default)]
struct State {
    reached: bool,
    released: bool,
    abandoned: bool,
}

impl Gate {
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets every held response go on, now and from now on.
    pub fn release(&self) {
        self.0.send_modify(|state| state.released = true);
    }

    /// Waits until a response has come to this gate.
    pub async fn reached(&self) {
        self.until(|state| state.reached).await;
    }

    /// Waits until a client has hung up on a response held here.
    pub async fn abandoned(&self) {
        self.until(|state| state.abandoned).await;
    }

    pub(crate) async fn pass(&self) {
        let _waiter = Waiter(self);
        self.0.send_modify(|state| state.reached = true);
        self.until(|state| state.released).await;
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        // `self` is a sender, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(holds).await;
    }
}

/// Notes a response that was dropped while it waited.
struct Waiter<'a>(&'a Gate);

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| state.abandoned |= !state.released);
    }
}
