//! A writer for each framing.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use osmia_records::{Codec, Framing};

use crate::codecs::{be32, compress, masked_crc};
use crate::harness::Row;

pub const LINES: Framing = Framing::Lines { header: 0, footer: 0 };
pub const SYNC: &[u8] = b"\xFF\xFF\xFF\xFF\x80\x91\xA2\xB3\xC4\xD5\xE6\xF7\x08\x19\x2A\x3B\x4C\x5D\x6E\x7F";
const BIRD_MARKER: &[u8] = b"\x29\xD8\xD5\x06\x58\xCD\x4C\x29\xB2\xBC\x57\x99\x21\x71\xBD\xFF";

pub const TEXT: &str = "org.apache.hadoop.io.Text";
pub const BYTES: &str = "org.apache.hadoop.io.BytesWritable";

/// A codec inside a container, and its class.
pub type Inner = Option<(Codec, &'static str)>;
pub const SNAPPY: Inner = Some((Codec::HadoopSnappy, "org.apache.hadoop.io.compress.SnappyCodec"));

#[derive(Debug, Clone)]
pub enum Layout {
    Plain(Framing),
    Sequence { value: &'static str, codec: Inner, blocks: bool },
    Rc { old: bool, codec: Inner },
}

pub const LAYOUTS: [Layout; 19] = [
    Layout::Plain(Framing::Be32),
    Layout::Plain(Framing::Le32),
    Layout::Plain(Framing::Varint),
    Layout::Plain(Framing::Grpc),
    Layout::Plain(Framing::Be16),
    Layout::Plain(Framing::Le16),
    Layout::Plain(Framing::Be64),
    Layout::Plain(Framing::Le64),
    Layout::Plain(Framing::FrameStreams),
    Layout::Plain(Framing::TfRecord),
    Layout::Plain(Framing::Single),
    Layout::Plain(LINES),
    Layout::Plain(Framing::Base64),
    Layout::Plain(Framing::ElephantBird),
    Layout::Sequence { value: TEXT, codec: None, blocks: false },
    Layout::Sequence { value: BYTES, codec: SNAPPY, blocks: false },
    Layout::Sequence { value: BYTES, codec: SNAPPY, blocks: true },
    Layout::Rc { old: false, codec: None },
    Layout::Rc { old: true, codec: SNAPPY },
];

#[derive(Default)]
pub struct File {
    pub bytes: Vec<u8>,
    pub rows: Vec<Row>,
    /// The sizes at which the file could have ended, and so where its framing can't reveal a cut; and the rows by then.
    pub ends: Vec<(usize, usize)>,
}

/// Distinct messages with no line terminator in them, of which no shorter start is a message.
pub fn messages(count: usize) -> Vec<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut message = |index: usize| {
        let letters: String = (0..random.usize(10..56)).map(|_| random.lowercase()).collect();
        field(2, format!("{index:06}{letters}").as_bytes())
    };
    (0..count).map(&mut message).collect()
}

pub fn varint(mut value: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

pub fn vint(value: i64) -> Vec<u8> {
    if (-112..=127).contains(&value) {
        return vec![value as u8];
    }
    let (lead, magnitude) = if value < 0 { (0x88, !value) } else { (0x90, value) };
    let digits = &magnitude.to_be_bytes()[magnitude.leading_zeros() as usize / 8..];
    [&[lead - digits.len() as u8][..], digits].concat()
}

fn delimited(bytes: &[u8]) -> Vec<u8> {
    [varint(bytes.len()), bytes.to_vec()].concat()
}

pub fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [vec![number << 3 | 2], delimited(bytes)].concat()
}

fn text(bytes: &[u8]) -> Vec<u8> {
    [vint(bytes.len() as i64), bytes.to_vec()].concat()
}

fn pack(codec: Inner, plain: &[u8]) -> Vec<u8> {
    codec.map_or(plain.to_vec(), |(codec, _)| compress(codec, plain, 1 << 15).bytes)
}

impl File {
    fn may_end(&mut self) {
        self.ends.push((self.bytes.len(), self.rows.len()));
    }

    /// Adds what opens an entry: a marker or nothing. Then the entry, which holds `records`.
    pub fn add(&mut self, marker: &[u8], entry: &[u8], records: &[Vec<u8>]) {
        let position = self.bytes.len() as u64;
        self.bytes.extend(marker);
        self.may_end();
        self.bytes.extend(entry);
        self.rows.extend(records.iter().zip(0..).map(|(bytes, row)| Row { bytes: bytes.clone(), position, row }));
        self.may_end();
    }

    fn add_header(&mut self, opening: &[u8], codec: Inner, metadata: &[(&str, &str)]) {
        let mut header = opening.to_vec();
        header.extend(codec.iter().flat_map(|(_, class)| text(class.as_bytes())));
        header.extend(be32(metadata.len()));
        header.extend(metadata.iter().flat_map(|(key, value)| [text(key.as_bytes()), text(value.as_bytes())].concat()));
        header.extend(&SYNC[4..]);
        self.add(b"", &header, &[]);
    }
}

fn sequence_opening(key: &str, value: &str, codec: Inner, blocks: bool) -> Vec<u8> {
    [b"SEQ\x06".to_vec(), text(key.as_bytes()), text(value.as_bytes()), vec![codec.is_some().into(), blocks.into()]]
        .concat()
}

impl Layout {
    pub fn framing(&self) -> Framing {
        match self {
            Self::Plain(framing) => framing.clone(),
            Self::Sequence { .. } => Framing::SequenceFile,
            Self::Rc { .. } => Framing::RcFile,
        }
    }

    /// Blocks hold three records, or more in a large file.
    pub fn write(&self, records: &[Vec<u8>]) -> File {
        let mut file = File::default();
        file.may_end();
        let groups = records.chunks((records.len() / 50).max(3));
        match *self {
            Self::Plain(Framing::Single) => {
                let all: Vec<u8> = records.iter().flat_map(|record| record.iter().skip(2).copied()).collect();
                file.add(b"", &field(2, &all), &[field(2, &all)]);
            }
            Self::Plain(Framing::ElephantBird) => groups.for_each(|group| file.add(b"", &bird_block(group), group)),
            Self::Plain(Framing::FrameStreams) => {
                for group in groups {
                    file.add(b"", &[0, 0, 0, 0, 0, 0, 0, 13, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 1, b't'], &[]);
                    let records = group.chunks(1).filter(|record| !record[0].is_empty());
                    records.for_each(|record| file.add(b"", &frame(&Framing::Be32, &record[0]), record));
                    file.add(b"", &[0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 3], &[]);
                }
            }
            Self::Plain(ref framing) => {
                for record in records.chunks(1) {
                    file.add(b"", &frame(framing, &record[0]), record);
                    if matches!(framing, Framing::Lines { .. } | Framing::Base64) {
                        file.add(b"", b"\n", &[]);
                    }
                }
            }
            Self::Sequence { value, codec, blocks } => {
                file.add_header(&sequence_opening(TEXT, value, codec, blocks), codec, &[("made.by", "a test")]);
                for (index, group) in groups.enumerate() {
                    if blocks {
                        file.add(b"", &sequence_block(value, codec, group), group);
                        continue;
                    }
                    for (row, record) in group.chunks(1).enumerate() {
                        let stored = pack(codec, &writable(value, &record[0]));
                        let entry = [&be32(2 + stored.len())[..], &be32(2)[..], &b"\x01k"[..], &stored[..]].concat();
                        file.add(if index > 0 && row == 0 { SYNC } else { &[] }, &entry, record);
                    }
                }
            }
            Self::Rc { old, codec } => {
                let class = |name: &str| format!("org.apache.hadoop.hive.ql.io.RCFile${name}Buffer");
                let opening = match old {
                    true => sequence_opening(&class("Key"), &class("Value"), codec, false),
                    false => vec![b'R', b'C', b'F', 1, codec.is_some().into()],
                };
                file.add_header(&opening, codec, &[("hive.io.rcfile.column.number", "3")]);
                for (index, group) in groups.enumerate() {
                    let row = |record: &Vec<u8>| [delimited(record), delimited(b""), delimited(b"xy")].concat();
                    let rows: Vec<_> = group.iter().map(row).collect();
                    file.add(if index == 0 || index == 2 { &[] } else { SYNC }, &row_group(codec, group), &rows);
                }
            }
        }
        file
    }
}

pub fn frame(framing: &Framing, record: &[u8]) -> Vec<u8> {
    let length = (record.len() as u64).to_le_bytes();
    match framing {
        Framing::Be32 => [&be32(record.len())[..], record].concat(),
        Framing::Le32 => [&length[..4], record].concat(),
        Framing::U8 => [&length[..1], record].concat(),
        Framing::Be16 => [&[length[1], length[0]], record].concat(),
        Framing::Le16 => [&length[..2], record].concat(),
        Framing::Be64 => [&(record.len() as u64).to_be_bytes(), record].concat(),
        Framing::Le64 => [&length, record].concat(),
        Framing::Varint => delimited(record),
        Framing::Grpc => [&[0][..], &be32(record.len())[..], record].concat(),
        Framing::TfRecord => [&length[..], &masked_crc(&length)[..], record, &masked_crc(record)[..]].concat(),
        Framing::Base64 => STANDARD.encode(record).into_bytes(),
        _ => record.to_vec(),
    }
}

fn bird_block(records: &[Vec<u8>]) -> Vec<u8> {
    let mut message = [vec![8, 1], field(2, b"pkg.Outer.Message")].concat();
    message.extend(records.iter().flat_map(|record| field(3, record)));
    [BIRD_MARKER, &(message.len() as u32).to_le_bytes()[..], &message[..]].concat()
}

fn writable(class: &str, record: &[u8]) -> Vec<u8> {
    match class.rsplit('.').next() {
        Some("Text") => text(record),
        Some("ProtoMessageWritable") => delimited(record),
        _ => frame(&Framing::Be32, record),
    }
}

fn sequence_block(class: &str, codec: Inner, records: &[Vec<u8>]) -> Vec<u8> {
    let values: Vec<_> = records.iter().map(|record| writable(class, record)).collect();
    let sizes = values.iter().flat_map(|value| vint(value.len() as i64)).collect();
    let buffers = [vec![2; records.len()], b"\x01k".repeat(records.len()), sizes, values.concat()];
    let mut block = [SYNC.to_vec(), vint(records.len() as i64)].concat();
    block.extend(buffers.iter().flat_map(|buffer| text(&pack(codec, buffer))));
    block
}

/// Three columns: the records, empty cells, and cells that are all alike.
fn row_group(codec: Inner, records: &[Vec<u8>]) -> Vec<u8> {
    let (mut key, mut columns) = (vint(records.len() as i64), Vec::new());
    for cells in [records.to_vec(), vec![Vec::new(); records.len()], vec![b"xy".to_vec(); records.len()]] {
        let mut runs = Vec::new();
        for run in cells.chunk_by(|a, b| a.len() == b.len()) {
            runs.extend(vint(run[0].len() as i64));
            if run.len() > 1 {
                runs.extend(vint(-(run.len() as i64)));
            }
        }
        let plain = cells.concat();
        let stored = pack(codec, &plain);
        key.extend([vint(stored.len() as i64), vint(plain.len() as i64), text(&runs)].concat());
        columns.extend(stored);
    }
    group_of(&key, &pack(codec, &key), &columns)
}

pub fn group_of(key: &[u8], stored_key: &[u8], columns: &[u8]) -> Vec<u8> {
    let sizes = [be32(key.len() + columns.len()), be32(key.len()), be32(stored_key.len())];
    [sizes.as_flattened(), stored_key, columns].concat()
}
