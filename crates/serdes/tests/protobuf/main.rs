//! Holds the protobuf SerDe equal to prost-reflect on random schemas and messages.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod editions;
mod generate;
mod reference;
mod schemas;
mod writing;

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use fastrand::Rng;
use osmia_records::{Block, Event, Extent, Framing, Options, Reader};
use osmia_serdes::protobuf::{Mapping, ProtobufSerDe, Schema};
use osmia_serdes::{SerDe, Warnings};
use osmia_types::{Clock, Column, HiveType};
use prost_reflect::{DynamicMessage, MessageDescriptor};

fn serde(source: &str, columns: &[Column]) -> ProtobufSerDe {
    let text = source.as_bytes().to_vec();
    let model =
        Schema::load("/m.proto", &[], Arc::new(move |_| Ok(Some(text.clone())))).unwrap().message(Some("M0")).unwrap();
    ProtobufSerDe::new(model, columns, Mapping::Osmia, Clock::new("UTC", false).unwrap()).unwrap()
}

fn compile(source: &str) -> (ProtobufSerDe, MessageDescriptor) {
    (serde(source, &[]), generate::descriptor(source))
}

fn block(records: &[Vec<u8>]) -> Block {
    let file: Vec<u8> =
        records.iter().flat_map(|record| [&(record.len() as u32).to_be_bytes()[..], record].concat()).collect();
    let options = Options { codec: Some(osmia_records::Codec::None), allow_zeros: true, ..Options::new(Framing::Be32) };
    let read = |offset: u64, buffer: &mut [u8]| std::io::Read::read(&mut &file[offset as usize..], buffer);
    match Reader::new("", options, Extent::ALL).next(read).unwrap() {
        Some(Event::Records(block)) if block.records().len() == records.len() => block,
        other => panic!("{other:?}"),
    }
}

/// As many as `count`, if one block can hold them.
fn some_records(count: usize, mut record: impl FnMut() -> Vec<u8>) -> Vec<Vec<u8>> {
    let mut size = 0;
    let fits = |record: &Vec<u8>| {
        size += record.len();
        size < 250_000
    };
    (0..count).map(|_| record()).take_while(fits).collect()
}

/// Drops columns, and struct fields at any depth, at random.
fn project(columns: &[Column], rng: &mut Rng) -> Vec<Column> {
    fn narrow(ty: &HiveType, rng: &mut Rng) -> HiveType {
        match ty {
            HiveType::Struct(fields) => HiveType::Struct(project(fields, rng)),
            HiveType::Array(element) => HiveType::array(narrow(element, rng)),
            HiveType::Map(key, value) => HiveType::map((**key).clone(), narrow(value, rng)),
            other => other.clone(),
        }
    }
    let kept: Vec<_> = columns.iter().filter(|_| rng.bool()).collect();
    kept.into_iter().map(|column| Column::new(&column.name, narrow(&column.ty, rng))).collect()
}

fn assert_equal(arrays: &[ArrayRef], columns: &[Column], messages: &[DynamicMessage], context: &str) {
    for (array, column) in arrays.iter().zip(columns) {
        // The strings are built without Arrow's checks.
        array.to_data().validate_full().unwrap();
        assert_eq!(array.len(), messages.len(), "{context}");
        for (row, message) in messages.iter().enumerate() {
            let (ours, theirs) = (reference::from_array(array, row), reference::from_message(message, column));
            assert!(
                reference::agree(&ours, &theirs),
                "column {}, row {row}\nours:   {ours:?}\ntheirs: {theirs:?}\n{context}",
                column.name
            );
        }
    }
}

#[test]
fn any_projection_equals_prost_reflect() {
    compare_with_prost_reflect(generate::message, 300, 20);
}

/// These are walked in lockstep.
#[test]
fn any_projection_of_orderly_records_equals_prost_reflect() {
    compare_with_prost_reflect(generate::orderly_message, 120, 90);
}

/// These take turns.
#[test]
fn any_projection_of_many_disorderly_records_equals_prost_reflect() {
    compare_with_prost_reflect(generate::message, 120, 90);
}

/// Their route passes each field several times.
#[test]
fn any_projection_of_records_in_parts_equals_prost_reflect() {
    compare_with_prost_reflect(generate::message_in_parts, 120, 90);
}

fn compare_with_prost_reflect(message: generate::Writer, schemas: u64, rows: usize) {
    let mut values = 0;
    for seed in 0..schemas {
        let mut rng = Rng::with_seed(seed);
        let source = generate::schema(&mut rng);
        let descriptor = generate::descriptor(&source);
        let source = if seed % 3 == 0 { editions::equivalent(&source, &mut rng) } else { source };
        let serde = serde(&source, &[]);
        let records = some_records(rows, || message(&descriptor, 0, &mut rng));
        let messages: Vec<_> = records
            .iter()
            .map(|record| DynamicMessage::decode(descriptor.clone(), record.as_slice()).unwrap())
            .collect();
        for columns in
            [serde.columns().to_vec(), project(serde.columns(), &mut rng), project(serde.columns(), &mut rng)]
        {
            let decoder = serde.decoder(&columns).unwrap();
            assert!(records.iter().all(|record| decoder.check(record).is_ok()), "seed {seed}");
            let arrays = decoder.decode(&block(&records), &Warnings::default()).unwrap();
            assert_equal(&arrays, &columns, &messages, &format!("seed {seed}\n{source}"));

            let (block, warnings, share) = (block(&records), Warnings::default(), rng.usize(..=4));
            let passes = BooleanBuffer::collect_bool(records.len(), |_| rng.usize(..4) < share);
            let staged = decoder.in_stages().unwrap();
            let mut located = staged.locate(&block, &warnings).unwrap();
            located.retain(&passes);
            let arrays: Vec<_> = (0..columns.len()).map(|index| located.column(index).unwrap()).collect();
            let kept: Vec<_> = passes.set_indices().map(|row| messages[row].clone()).collect();
            assert_equal(&arrays, &columns, &kept, &format!("filtered, seed {seed}\n{source}"));
            values += columns.len() * records.len();
        }
    }
    assert!(values > 50_000, "only {values} values were compared");
}

/// `skip` relies on this: what the check lets through, no projection may call damaged.
#[test]
fn a_spoilt_record_that_passes_the_check_decodes() {
    let (mut passed, mut refused) = (0, 0);
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let (serde, descriptor) = compile(&generate::schema(&mut rng));
        let decoders = [serde.columns().to_vec(), project(serde.columns(), &mut rng), Vec::new()]
            .map(|columns| serde.decoder(&columns).unwrap());
        for _ in 0..60 {
            let mut record = generate::message(&descriptor, 0, &mut rng);
            match rng.usize(..=record.len()) {
                at if at < record.len() && rng.bool() => record[at] ^= 1 << rng.u8(..8),
                at => record.truncate(at),
            }
            let is_sound = decoders[0].check(&record).is_ok();
            for decoder in &decoders {
                match decoder.decode(&Block::of(&record), &Warnings::default()) {
                    Ok(arrays) => {
                        arrays.iter().for_each(|array| array.to_data().validate_full().unwrap());
                        assert!(osmia_records::wire::check(&record).is_ok(), "seed {seed}: {record:x?}");
                    }
                    Err(error) => assert!(!(is_sound && error.is_damage), "seed {seed}: {error:?} in {record:x?}"),
                }
            }
            *if is_sound { &mut passed } else { &mut refused } += 1;
        }
    }
    assert!(passed > 1000 && refused > 1000, "{passed} passed and {refused} were refused");
}

/// A record alone has no route.
#[test]
fn a_spoilt_record_reads_among_others_as_it_does_alone() {
    let (mut passed, mut refused) = (0, 0);
    for seed in 0..140 {
        let mut rng = Rng::with_seed(seed);
        let (serde, descriptor) = compile(&generate::schema(&mut rng));
        let decoder = serde.decoder(&project(serde.columns(), &mut rng)).unwrap();
        let message = [generate::orderly_message, generate::message][seed as usize % 2];
        let sound = some_records(60, || message(&descriptor, 0, &mut rng));
        for _ in 0..30 {
            let (mut records, row) = (sound.clone(), rng.usize(..sound.len()));
            match rng.usize(..=records[row].len()) {
                at if at < records[row].len() && rng.bool() => records[row][at] ^= 1 << rng.u8(..8),
                at => records[row].truncate(at),
            }
            let (block, warnings) = (block(&records), Warnings::default());
            match (decoder.decode(&block, &warnings), decoder.decode(&Block::of(&records[row]), &warnings)) {
                (Ok(all), Ok(alone)) => {
                    assert_eq!(all.iter().map(|array| array.slice(row, 1)).collect::<Vec<_>>(), alone, "seed {seed}");
                    passed += 1;
                }
                (Err(among), Err(alone)) => {
                    let position = block.records().nth(row).unwrap().position;
                    assert_eq!((among.position, among.reason), (position, alone.reason), "seed {seed}");
                    refused += 1;
                }
                (among, alone) => panic!("seed {seed}: {:?} among others, and {:?} alone", among.err(), alone.err()),
            }
        }
    }
    assert!(passed > 500 && refused > 500, "{passed} passed and {refused} were refused");
}
