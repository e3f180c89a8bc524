//! Our snappy decoder against the `snap` crate. The input is a byte that says how many blocks, and those blocks.
#![no_main]

// Compiled in, so that each buffer is an allocation of its exact size, which a sanitizer can guard.
#[path = "../../crates/records/src/codec/snappy_block.rs"]
mod snappy_block;

use libfuzzer_sys::fuzz_target;
use osmia_records::{cpu, wire};
use snap::raw::{Decoder, Encoder, decompress_len};
use snappy_block::{Job, decode};

fuzz_target!(|input: &[u8]| {
    let [choices, rest @ ..] = input else { return };
    let size = rest.len().div_ceil(1 + usize::from(choices % 7)).max(1);
    compare(rest.chunks(size).map(|piece| if *choices < 64 { piece.into() } else { spoilt(piece) }).collect());
});

/// Chance hardly ever makes a long block that is nearly sound. The first three bytes say what to change in the rest.
fn spoilt(piece: &[u8]) -> Box<[u8]> {
    let [low, high, flip, plain @ ..] = piece else { return piece.into() };
    let mut block = Encoder::new().compress_vec(plain).unwrap();
    if let Some(byte) = block.get_mut(usize::from(u16::from_le_bytes([*low, *high]))) {
        *byte ^= flip;
    }
    block.into()
}

fn compare(mut blocks: Vec<Box<[u8]>>) {
    // `snap` refuses a size that is spelt in over five bytes.
    let has_size = |block: &[u8]| block.iter().take(5).any(|byte| *byte < 0x80);
    blocks.retain(|block| has_size(block) && decompress_len(block).is_ok_and(|size| size < 1 << 17));
    let mut plains: Vec<_> = blocks.iter().map(|block| vec![0xAA; decompress_len(block).unwrap()]).collect();
    let jobs = blocks.iter().zip(&mut plains).map(|(block, plain)| Job::new(block, plain).unwrap());
    let ours = decode(&mut jobs.collect::<Vec<_>>()).map(|()| plains);
    assert_eq!(ours, blocks.iter().map(|block| Decoder::new().decompress_vec(block).ok()).collect());
}
