//! Separators, tombstones, headers and records that are compressed one by one, in every combination.

use osmia_records::{Codec, Extras, Framing, Layout, guess};

use crate::codecs::compress;
use crate::harness::{Outcome, Row, Run, flipped};
use crate::layouts::{self, BYTES, File, SNAPPY, frame, messages};

const LENGTHS: [Framing; 9] = {
    use Framing::{Be16, Be32, Be64, Grpc, Le16, Le32, Le64, U8, Varint};
    [Be32, Le32, Varint, Grpc, U8, Be16, Le16, Be64, Le64]
};
const HEADERS: [&[u8]; 3] = [b"\0\0\0\0\x29\0", b"\0\0\x01\0\0\x04\x02\x02", b"\x01sixteen.bytes.id\x02\x02"];

fn layouts() -> Vec<Layout> {
    let mut all = Vec::new();
    for framing in LENGTHS {
        for (bits, codec) in (0..8).flat_map(|bits| [None, Some(Codec::Zstd), Some(Codec::Gzip)].map(|it| (bits, it))) {
            let (has_header, tombstones) = (bits & 1 != 0, bits & 2 != 0);
            let separator = if bits & 4 != 0 { ["\n", "\r\n", "\x1E"][all.len() / 3 % 3] } else { "" }.to_owned();
            let extras = Extras { separator, tombstones, has_header, codec };
            all.extend(
                (!tombstones || framing == Framing::Be32).then_some(Layout { framing: framing.clone(), extras }),
            );
        }
    }
    all
}

fn wrapped(extras: &Extras, index: usize, record: &[u8]) -> Vec<u8> {
    let header = if extras.has_header { HEADERS[index % 3] } else { b"" };
    [header, &compress(extras.codec.unwrap_or(Codec::None), record, 1000).bytes].concat()
}

fn write(Layout { framing, extras }: &Layout, records: &[Vec<u8>]) -> File {
    let mut file = File { ends: vec![(0, 0)], ..File::default() };
    for (index, record) in records.iter().enumerate() {
        if extras.tombstones && index % 3 == 0 {
            file.add(b"", &[0xFF; 4], &[]);
            file.add(b"", extras.separator.as_bytes(), &[]);
        }
        // gRPC leaves some of its records as they are.
        let codec = extras.codec.filter(|_| *framing != Framing::Grpc || index % 2 == 1);
        let mut framed = frame(framing, &wrapped(&Extras { codec, ..extras.clone() }, index, record));
        if *framing == Framing::Grpc {
            framed[0] = codec.is_some().into();
        }
        file.add(b"", &framed, std::slice::from_ref(record));
        file.add(b"", extras.separator.as_bytes(), &[]);
    }
    file
}

fn run(layout: &Layout, codec: Codec) -> Run {
    Run::new(&layout.framing, codec).with(|options| options.extras = layout.extras.clone())
}

#[test]
fn every_combination_is_read_and_detected() {
    for layout in layouts() {
        let file = write(&layout, &messages(30));
        for (codec, chunk) in [(Codec::None, 1), (Codec::SnappyJava, 7)] {
            let stored = compress(codec, &file.bytes, chunk).bytes;
            assert_eq!(run(&layout, codec).read(&stored), Outcome::clean(&file.rows), "{layout:?}");
            let from = run(&layout, codec).at(file.rows[9].position..u64::MAX);
            assert_eq!(from.read(&stored), Outcome::clean(&file.rows[9..]), "{layout:?}");
        }
        // A guess may go by another name, as a short record's one byte is also a varint.
        let guesses = guess("named.zst", &file.bytes, true);
        let found = guesses.first().unwrap_or_else(|| panic!("{layout:?}"));
        assert_eq!(run(&found.layout, found.codec).read(&file.bytes), Outcome::clean(&file.rows), "{layout:?}");
    }
    assert_eq!(layouts().len(), 120);
}

#[test]
fn a_cut_gives_the_whole_records_and_a_flip_reads_alike_in_any_blocks() {
    for layout in layouts() {
        let file = write(&layout, &messages(3));
        let run = run(&layout, Codec::None).skipping();
        for at in 0..file.bytes.len() {
            let outcome = run.read(&file.bytes[..at]);
            let (end, rows) = *file.ends.iter().rfind(|(end, _)| *end <= at).unwrap();
            // Half a separator leaves its record in doubt.
            let is_in_separator = end + 1 == at && file.bytes[end..].starts_with(b"\r\n");
            assert!(outcome.rows == file.rows[..rows] || (is_in_separator && outcome.rows == file.rows[..rows - 1]));
            assert_eq!(outcome.damage.len(), usize::from(end != at), "{layout:?} at {at}: {:?}", outcome.damage);
            let damaged = flipped(&file.bytes, at, 1 << (at % 8));
            assert_eq!(
                run.read(&damaged),
                run.clone().with(|o| o.max_records = 1).read(&damaged),
                "{layout:?} at {at}"
            );
        }
    }
}

#[test]
fn a_container_of_wrapped_records_is_split_and_loses_only_a_bad_one() {
    let (extras, records) = (Extras { has_header: true, codec: Some(Codec::Zstd), ..Extras::default() }, messages(20));
    let mut stored: Vec<_> = records.iter().enumerate().map(|(index, it)| wrapped(&extras, index, it)).collect();
    stored[4][0] = 7;
    let containers = [
        layouts::Layout::Plain(Framing::Base64),
        layouts::Layout::Plain(Framing::TfRecord),
        layouts::Layout::Sequence { value: BYTES, codec: SNAPPY, blocks: true },
    ];
    for container in containers {
        let file = container.write(&stored);
        let mut rows: Vec<_> =
            file.rows.iter().zip(&records).map(|(row, it)| Row { bytes: it.clone(), ..*row }).collect();
        let bad = rows.remove(4);
        let run = run(&Layout { framing: container.framing(), extras: extras.clone() }, Codec::None);
        for cut in (1..file.bytes.len()).step_by(13) {
            let outcome = run.read_split(&file.bytes, [cut]);
            assert_eq!((outcome.only_damage("Confluent").position, &outcome.rows), (bad.position, &rows), "at {cut}");
        }
    }
}

#[test]
fn an_unexpected_tombstone_costs_no_record() {
    let layout = Layout { framing: Framing::Be32, extras: Extras { tombstones: true, ..Extras::default() } };
    let file = write(&layout, &messages(3));
    let outcome = Run::new(&Framing::Be32, Codec::None).skipping().read(&file.bytes);
    assert_eq!((outcome.only_damage("framing.tombstones").position, &outcome.rows), (0, &file.rows));
}

#[test]
fn a_record_may_not_expand_beyond_the_limit() {
    let layout = Layout { framing: Framing::Be32, extras: Extras { codec: Some(Codec::Zstd), ..Extras::default() } };
    let file = write(&layout, &[vec![8; 5000], vec![8, 1]]);
    let outcome = run(&layout, Codec::None).with(|options| options.max_size = 1000).read(&file.bytes);
    assert_eq!((outcome.only_damage("limit of 1000").position, &outcome.rows[..]), (0, &file.rows[1..]));
}

#[test]
fn wider_lengths_make_no_empty_records() {
    use Framing::{Be16, Be32, Be64, U8, Varint};
    for (real, assumed) in [(Be64, Be32), (Be64, Be16), (Be32, Be16), (Be16, Varint), (Be16, U8), (Be64, Varint)] {
        let file = write(&real.clone().into(), &messages(3));
        let outcome = Run::new(&assumed, Codec::None).read(&file.bytes);
        assert!(outcome.only_damage(&format!("fits framing {}", real.name())).ends_file && outcome.rows.is_empty());
        assert_eq!(guess("f", &file.bytes, true)[0].layout.framing, real);
    }
    // Rows of NULLs between others, as osmia itself may have written them.
    let (file, name) = (write(&Be64.into(), &messages(3)), "t/part-0123456789abcdef0-0123456789abcdef-0");
    assert_eq!(Run { name, ..Run::new(&Be32, Codec::None) }.read(&file.bytes).rows.len(), 6);
    assert_eq!(guess(name, &file.bytes, true)[0].layout.framing, Be32);
}
