//! Every codec, and detection. The input is a byte that picks the codec, a byte of choices, and a file.
#![no_main]

use libfuzzer_sys::fuzz_target;
use osmia_fuzz::reading::{MAX_SIZE, Run};
use osmia_records::{Codec, Framing, HEAD_SIZE, Options, sniff};

const NAMES: [&str; 8] = ["a", "a.gz", "a.deflate", "a.bz2", "a.lz4", "a.lzo", "a.lzo_deflate", "a.snappy"];

/// One that takes any bytes, one that stops at damage, and two that pick up after a bad chunk.
const FRAMINGS: [Framing; 4] =
    [Framing::Single, Framing::Be32, Framing::TfRecord, Framing::Lines { header: 0, footer: 0 }];

fuzz_target!(|input: &[u8]| {
    if let [codec, choices, file @ ..] = input {
        read(usize::from(*codec), usize::from(*choices), file);
    }
});

fn read(codec: usize, choices: usize, file: &[u8]) {
    let (name, framing) = (NAMES[choices % 8], FRAMINGS[choices / 8 % 4].clone());
    let options = Options {
        // One past the last name is `auto`.
        codec: Codec::NAMES.get(codec % (Codec::NAMES.len() + 1)).map(|(_, codec)| *codec),
        protobuf: !matches!(framing, Framing::Lines { .. }),
        max_size: MAX_SIZE,
        ..Options::new(framing)
    };
    if options.codec.is_none() {
        let whole = choices & 32 == 0;
        osmia_records::guess(name, file, whole);
        sniff::misnamed(name, file, whole, &options);
        sniff::may_open_a_large_record(name, file, whole);
    }

    let at_once = Run { name, ..Run::new(options) };
    let Some(outcome) = at_once.read(file) else { return };
    // Decoding starts only once the head is there, so a file has to be longer than that to arrive in pieces.
    if choices >= 224 && file.len() >= 16 && outcome.damage.is_empty() {
        let long = file.repeat(HEAD_SIZE / file.len() + 3);
        let in_pieces = Run { piece: 1 + file.len() % 7, ..at_once.clone() };
        assert!(in_pieces.read(&long) == at_once.read(&long), "the events depend on how the bytes arrive");
    }
}
