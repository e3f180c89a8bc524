//! The protobuf SerDe. The input is a byte that picks a table, and a record; or the byte 255, and a `.proto` or a descriptor set.
#![no_main]

use std::sync::{Arc, LazyLock};

use libfuzzer_sys::fuzz_target;
use osmia_fuzz::tables::{Table, assert_json, clock, columns};
use osmia_serdes::SerDe;
use osmia_serdes::protobuf::{
    Drift, Mapping, Model, ProtobufSerDe, Schema, infer_schema, verify, write_json, write_json_without_schema,
};

const PATH: &str = "/fuzz.proto";

/// Each schema, with columns whose types are not those of their fields.
const SCHEMAS: [(&str, &str); 2] = [
    (
        include_str!("../schemas/order.proto"),
        "id:int,customer:date,status:int,created:date,total:decimal(10,2),items:array<string>,\
         counters:map<varchar(3),tinyint>,by_id:array<struct<key:string,value:struct<price:float>>>,\
         note:string,big:bigint,limit:double,parent:struct<customer:double,parent:struct<created:string>>",
    ),
    (
        include_str!("../schemas/visit.proto"),
        "id:string,who:binary,text:timestamp,flag:string,epoch:decimal(5,1),tags:array<char(4)>,\
         attrs:map<int,string>,step:array<string>,ok:int,ratio:bigint,referrer:string,extra:smallint",
    ),
];

static TABLES: LazyLock<Vec<(Model, Table)>> = LazyLock::new(|| {
    let mut tables = Vec::new();
    for (source, converted) in SCHEMAS {
        let schema = load(source.as_bytes()).unwrap();
        let model = || schema.message(Some("Root")).unwrap();
        let hive = Mapping::Hive { map_types: vec!["Root.AttrsEntry".to_owned()] };
        for (declared, mapping) in
            [("", Mapping::Osmia), (converted, Mapping::Osmia), ("", hive), ("", Mapping::ElephantBird)]
        {
            let serde = ProtobufSerDe::new(model(), &columns(declared), mapping, clock()).unwrap();
            serde.check_columns().unwrap();
            tables.push((model(), Table::new(&serde)));
        }
    }
    tables
});

fuzz_target!(|input: &[u8]| {
    match input {
        [255, source @ ..] => compile(source),
        [table, record @ ..] => decode(usize::from(*table), record),
        [] => {}
    }
});

fn load(source: &[u8]) -> Result<Schema, String> {
    let source = source.to_vec();
    Schema::load(PATH, &[], Arc::new(move |path: &str| Ok((path == PATH).then(|| source.clone()))))
}

fn decode(table: usize, record: &[u8]) {
    let (model, table) = &TABLES[table % TABLES.len()];
    // Twice over, a message's singular fields merge and its oneofs clear each other.
    table.exercise(&[record, &[], &record.repeat(2)]);
    // This many are walked in lockstep.
    table.exercise(&[&[record; 16][..], &[&record.repeat(2)]].concat());
    // A record of many unknown fields makes them too sparse for a route, so they take turns.
    let unknown: Vec<u8> = (0..128).flat_map(|number| [0x80, 0x80 | number, 0x01, 0]).collect();
    table.exercise(&[&[unknown.as_slice()][..], &[record; 17]].concat());

    Drift::default().add(model, record);
    if let Ok(inferred) = infer_schema(&[record]) {
        load(inferred.as_bytes()).unwrap();
    }

    let mut json = Vec::new();
    let written = write_json(model, record, &mut json);
    assert_eq!(written.is_ok(), verify(model, record).is_ok());
    if written.is_ok() {
        assert_json(&json);
    }
    json.clear();
    match write_json_without_schema(record, &mut json) {
        Ok(()) => assert_json(&json),
        Err(reason) => assert!(written.is_err(), "{reason}"),
    }
}

fn compile(source: &[u8]) {
    let Ok(schema) = load(source) else { return };
    for model in schema.models().take(4) {
        if let Ok(serde) = ProtobufSerDe::new(model, &[], Mapping::Osmia, clock())
            && serde.decoder(serde.columns()).is_ok()
        {
            Table::new(&serde).exercise(&[&[]]);
        }
    }
}
