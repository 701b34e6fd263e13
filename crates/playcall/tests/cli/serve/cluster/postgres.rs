use std::path::PathBuf;
use std::process::Command;

use crate::harness::example;

/// A database of the test's own, which it may restart.
pub(super) struct Postgres {
    folder: tempfile::TempDir,
    pub url: String,
}

impl Postgres {
    pub(super) fn start() -> Self {
        use std::os::unix::fs::PermissionsExt;

        let folder =
            tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
        let mut postgres = Postgres { folder, url: String::new() };
        postgres.url = postgres.control("start");
        postgres
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("postgres")
    }

    pub(super) fn control(&self, verb: &str) -> String {
        let output = Command::new(example("../.ci/postgres")).arg(verb).arg(self.path()).output().unwrap();
        assert!(output.status.success() || verb == "stop", "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    /// The CPU seconds that its processes, live and ended, have used since it last started.
    pub(super) fn cpu_seconds(&self) -> f64 {
        let is_ours =
            |process: &PathBuf| process.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(self.path()));
        let processes = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let ticks = |stat: String| {
            stat.split(' ').skip(13).take(4).map(|field| field.parse::<f64>().unwrap()).sum::<f64>()
        };
        let stats = processes
            .filter(is_ours)
            .filter_map(|process| std::fs::read_to_string(process.join("stat")).ok());
        stats.map(ticks).sum::<f64>() / 100.0
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.control("stop");
    }
}
