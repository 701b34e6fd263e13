//! Drives a playcall conversation: models, tools, the store and the clock.
