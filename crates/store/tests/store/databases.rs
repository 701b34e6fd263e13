//! Runs one test on each database.

use playcall_store::Store;

use crate::Place;

/// Makes a SQLite test and a PostgreSQL test of each `async fn(&Scratch)` named.
macro_rules! on_both {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test(&crate::databases::Scratch::sqlite()).await;
            }

            #[cfg(feature = "postgres")]
            #[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn postgres() {
                super::$test(&crate::databases::Scratch::postgres().await).await;
            }
        }
    )*};
}
pub(crate) use on_both;

/// An empty database. One on PostgreSQL is left for its scratch cluster to take with it.
pub(crate) struct Scratch {
    pub(crate) location: String,
    _folder: Option<Place>,
}

impl Scratch {
    pub(crate) fn sqlite() -> Self {
        let place = Place::new();
        Scratch { location: place.path(), _folder: Some(place) }
    }

    #[cfg(feature = "postgres")]
    pub(crate) async fn postgres() -> Self {
        use std::sync::atomic::{AtomicU32, Ordering};

        static MADE: AtomicU32 = AtomicU32::new(0);
        let server =
            std::env::var("PLAYCALL_TEST_POSTGRES").expect("PLAYCALL_TEST_POSTGRES: see .ci/postgres");
        let name = format!(
            "test_{}_{}",
            jiff::Timestamp::now().as_microsecond(),
            MADE.fetch_add(1, Ordering::Relaxed)
        );
        crate::postgres::run_outside(&server, format!("CREATE DATABASE {name}")).await;
        let separator = if server.contains('?') { '&' } else { '?' };
        Scratch { location: format!("{server}{separator}dbname={name}"), _folder: None }
    }

    pub(crate) async fn open(&self) -> Store {
        Store::open(&self.location).await.unwrap()
    }
}
