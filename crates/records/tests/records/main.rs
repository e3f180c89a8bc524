//! Reads files from the writers here, whole, in ranges, cut and with bytes flipped.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod ahead;
mod codecs;
mod containers;
mod damage;
mod extras;
mod harness;
mod layouts;
mod lines;
mod round_trip;
mod rules;
mod sniffing;
mod splits;
mod writing;
