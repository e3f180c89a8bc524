//! Undamaged files give their records and positions, however they are read.

use osmia_records::{Codec, Framing, HEAD_SIZE};

use crate::codecs::{CODECS, compress};
use crate::harness::{Outcome, Run};
use crate::layouts::{LAYOUTS, LINES, Layout, messages};

/// Enough for more than a reader's block.
pub const MANY: usize = 21_000;

#[test]
fn every_codec_carries_every_framing() {
    let mut cases = 0;
    for layout in &LAYOUTS {
        let (framing, file) = (layout.framing(), layout.write(&messages(12)));
        for (codec, name) in CODECS {
            let stored = compress(codec, &file.bytes, 200).bytes;
            let ways = [(Some(codec), "a", 1, 1), (None, name, 7, 2), (None, "a", usize::MAX, 8192)];
            for (set, name, piece, max_records) in ways {
                // Text is taken for raw snappy only by its suffix.
                if (set, name, codec) == (None, "a", Codec::SnappyRaw) && [LINES, Framing::Base64].contains(&framing) {
                    continue;
                }
                let run = Run { name, piece, ..Run::new(&framing, codec) };
                let outcome = run.with(|o| (o.codec, o.max_records) = (set, max_records)).read(&stored);
                assert_eq!(outcome, Outcome::clean(&file.rows), "{layout:?} in {codec:?}, {set:?}, named {name}");
                cases += 1;
            }
        }
    }
    assert_eq!(cases, 19 * 13 * 3 - 2);
}

/// A small file is framed in one go unless its codec hands it over in chunks.
#[test]
fn framers_take_bytes_in_any_amounts() {
    let mut cases = 0;
    for layout in &LAYOUTS {
        let file = layout.write(&messages(12));
        for (chunk, max_records) in [(1, 1), (1, 8192), (2, 2), (19, 5)] {
            let stored = compress(Codec::SnappyFramed, &file.bytes, chunk).bytes;
            let run = Run::new(&layout.framing(), Codec::SnappyFramed).with(|o| o.max_records = max_records);
            assert_eq!(run.read(&stored), Outcome::clean(&file.rows), "{layout:?} by {chunk}");
            cases += 1;
        }
    }
    assert_eq!(cases, 19 * 4);
}

#[test]
fn streams_concatenate() {
    let file = Layout::Plain(Framing::Be32).write(&messages(12));
    let mut cases = 0;
    for (codec, name) in CODECS.into_iter().filter(|(codec, _)| *codec != Codec::SnappyRaw) {
        let stored: Vec<u8> = file.bytes.chunks(190).flat_map(|part| compress(codec, part, 200).bytes).collect();
        let run = Run { name, ..Run::new(&Framing::Be32, codec) }.with(|o| o.codec = None);
        assert_eq!(run.read(&stored), Outcome::clean(&file.rows), "{codec:?}");
        cases += 1;
    }
    assert_eq!(cases, 12);
}

#[test]
fn large_files_of_every_framing() {
    let records = messages(MANY);
    for layout in &LAYOUTS {
        let file = layout.write(&records);
        assert!(file.bytes.len() > 2 * HEAD_SIZE);
        for (piece, max_records) in [(13, 1 << 20), (usize::MAX, 1000)] {
            let run = Run { piece, ..Run::new(&layout.framing(), Codec::None) };
            let outcome = run.with(|o| (o.codec, o.max_records) = (None, max_records)).read(&file.bytes);
            assert!(outcome == Outcome::clean(&file.rows), "{layout:?} by {piece}: {:?}", outcome.damage);
        }
    }
}

#[test]
fn large_files_of_every_codec() {
    let file = Layout::Plain(Framing::Be32).write(&messages(MANY));
    for (codec, _) in CODECS {
        let stored = compress(codec, &file.bytes, 60_000).bytes;
        assert!(stored.len() > HEAD_SIZE);
        let outcome = Run { piece: 4099, ..Run::new(&Framing::Be32, codec) }.with(|o| o.codec = None).read(&stored);
        assert!(outcome == Outcome::clean(&file.rows), "{codec:?}: {:?}", outcome.damage);
    }
}

#[test]
fn empty_files_and_empty_records() {
    let records = [vec![], messages(1).remove(0), vec![], vec![], vec![]];
    for layout in &LAYOUTS {
        let run = Run::new(&layout.framing(), Codec::None).with(|o| o.allow_zeros = true);
        assert_eq!(run.read(b""), Outcome::default(), "{layout:?}");
        let mut file = layout.write(&records);
        if layout.framing() == Framing::Base64 {
            file.rows.retain(|row| !row.bytes.is_empty());
        }
        assert_eq!(run.read(&file.bytes), Outcome::clean(&file.rows), "{layout:?}");
    }
}

#[test]
fn positions_pick_records() {
    let mut cases = 0;
    for layout in &LAYOUTS {
        let file = layout.write(&messages(12));
        for codec in [Codec::None, Codec::SnappyJava, Codec::HadoopLz4, Codec::Gzip] {
            let stored = compress(codec, &file.bytes, 70).bytes;
            for start in file.rows.iter().map(|row| row.position) {
                for positions in [start..start + 1, start..u64::MAX, 0..start] {
                    let mut rows = file.rows.clone();
                    rows.retain(|row| positions.contains(&row.position));
                    let run = Run::new(&layout.framing(), codec).with(|o| o.max_records = 2).at(positions.clone());
                    assert_eq!(run.read(&stored), Outcome::clean(&rows), "{layout:?} in {codec:?} at {positions:?}");
                    cases += 1;
                }
            }
        }
    }
    assert_eq!(cases, (18 * 12 + 1) * 4 * 3);
}
