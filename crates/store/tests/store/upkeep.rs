//! Mail, signals, retention and counts.

use jiff::Timestamp;
use playcall_store::Kind::Conversation;
use playcall_store::Signal;

use crate::databases::{Scratch, on_both};
use crate::{append, end};

on_both!(each_message_has_one_taker, retention_spares_recent_and_open_logs, a_signal_reaches_its_own_node);

async fn each_message_has_one_taker(scratch: &Scratch) {
    let (ours, theirs) = (scratch.open().await, scratch.open().await);
    let mut posted = Vec::new();
    for message in ["paid", "shipped"] {
        posted.push((ours.post(Conversation, "a", message).await.unwrap(), message.to_owned()));
    }
    assert_eq!(ours.take_mail(Conversation, "b").await, Ok(vec![]));
    let (first, second) =
        tokio::join!(ours.take_mail(Conversation, "a"), theirs.take_mail(Conversation, "a"));
    assert_eq!([first.unwrap(), second.unwrap()].concat(), posted);
}

async fn retention_spares_recent_and_open_logs(scratch: &Scratch) {
    let store = scratch.open().await;
    let old = (0..70).map(|id| end(&id.to_string(), 0));
    let appends = old.chain([append("open", 0, &["1"]), append("recent", 0, &["1"]), end("recent", 1)]);
    for stored in appends.map(|append| store.append(append)).collect::<Vec<_>>() {
        stored.await.unwrap();
    }
    store.post(Conversation, "0", "unread").await.unwrap();
    let cutoff = Timestamp::from_second(1).unwrap();
    assert_eq!(store.delete_older_than(Conversation, cutoff, true).await, Ok(70));
    assert_eq!(store.delete_older_than(Conversation, cutoff, false).await, Ok(1));
    assert_eq!(store.take_mail(Conversation, "0").await, Ok(vec![]));

    let before = store.counts();
    assert_eq!(store.version(Conversation, "open").await, Ok(0));
    assert_eq!(store.version(Conversation, "recent").await, Ok(2));
    store.ping().await.unwrap();
    let after = store.counts();
    assert_eq!((after.transactions - before.transactions, after.statements - before.statements), (3, 3));
}

async fn a_signal_reaches_its_own_node(scratch: &Scratch) {
    let store = scratch.open().await;
    let mut signals = store.signals();
    store.signal("mail", "a").await;
    assert_eq!(signals.recv().await, Ok(Signal { topic: "mail".into(), payload: "a".into() }));
}
