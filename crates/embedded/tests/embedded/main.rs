//! The crate as its users see it. Only `real_model` needs the network.

mod adapter;
mod answers;
mod cache;
mod download;
mod real_model;
mod tiny;
