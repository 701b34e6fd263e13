//! The append-only log of playcall conversations.
