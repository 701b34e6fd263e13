//! A local MCP server's process, with everything that it starts.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use rmcp::transport::child_process::process_wrap::tokio::{self as wrap, ChildWrapper, CommandWrap};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

/// What a program needs to run at all. Everything else, API keys above all, is kept from it.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL TERM LANG LC_ALL TZ TMPDIR \
    APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP \
    USERNAME USERPROFILE";
const STDERR_TAIL_BYTES: usize = 4096;
const EXIT_GRACE: Duration = Duration::from_secs(2);
const STDERR_GRACE: Duration = Duration::from_millis(250);

/// Kills its process tree when dropped. rmcp's own child transport needs a live runtime for that.
pub(super) struct Process {
    /// `None` once ended.
    child: Mutex<Option<Box<dyn ChildWrapper>>>,
    stderr_tail: watch::Receiver<Vec<u8>>,
}

impl Process {
    pub(super) fn spawn<'a>(
        program: &str,
        args: &[String],
        env: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> io::Result<(Process, (ChildStdout, ChildStdin))> {
        let inherited = INHERITED.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(inherited).envs(env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject);

        let mut child = command.spawn()?;
        let pipes = (child.stdout().take(), child.stdin().take(), child.stderr().take());
        let (tail, stderr_tail) = watch::channel(Vec::new());
        let process = Process { child: Mutex::new(Some(child)), stderr_tail };
        let (Some(stdout), Some(stdin), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        tokio::spawn(keep_tail(stderr, tail));
        Ok((process, (stdout, stdin)))
    }

    /// The last that it wrote to stderr.
    pub(super) async fn last_words(&self) -> String {
        let mut tail = self.stderr_tail.clone();
        // The channel closes when the pipe does.
        let _ = timeout(STDERR_GRACE, async { while tail.changed().await.is_ok() {} }).await;
        String::from_utf8_lossy(&tail.borrow()).trim().to_owned()
    }

    /// Gives it a moment to stop, its input being closed, and kills what is left.
    pub(super) async fn end(&self) {
        let mut slot = self.child.lock().await;
        if let Some(child) = slot.as_mut() {
            let _ = timeout(EXIT_GRACE, child.wait()).await;
            let _ = child.start_kill();
            let _ = timeout(EXIT_GRACE, child.wait()).await;
        }
        *slot = None;
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(child) = self.child.get_mut() {
            let _ = child.start_kill();
        }
    }
}

async fn keep_tail(mut stderr: ChildStderr, tail: watch::Sender<Vec<u8>>) {
    let mut buffer = vec![0; STDERR_TAIL_BYTES];
    while let Ok(read @ 1..) = stderr.read(&mut buffer).await {
        tail.send_modify(|tail| {
            tail.extend_from_slice(&buffer[..read]);
            tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
        });
    }
}
