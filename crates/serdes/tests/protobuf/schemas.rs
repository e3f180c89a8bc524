//! What the compiler takes and refuses. `interop` holds it equal to protoc.

use std::sync::Arc;

use fastrand::Rng;
use osmia_serdes::protobuf::{
    Descriptor, Drift, Mapping, Model, ProtobufSerDe, Schema, infer_schema, verify, write_json,
};
use osmia_types::Clock;
use prost::Message;

use crate::generate;

fn load(bytes: &[u8]) -> Result<Schema, String> {
    let bytes = bytes.to_vec();
    Schema::load("/m.proto", &[], Arc::new(move |path| Ok((path == "/m.proto").then(|| bytes.clone()))))
}

fn model(source: &str) -> Model {
    load(source.as_bytes()).unwrap().message(Some("M")).unwrap()
}

fn json(model: &Model, record: &[u8]) -> String {
    let mut out = Vec::new();
    write_json(model, record, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

#[test]
fn odd_syntax_is_taken() {
    let sources = [
        "message M { optional int32 id = 1; optional int32 addr_1 = 2; optional int32 addr1 = 3; }",
        "message M { optional int32 id = 01; extensions 500 [verification = UNVERIFIED];; }",
        "message B { option message_set_wire_format = true; extensions 4 to 2147483646; }
         message M { optional int32 id = 0x1; extend B { optional M m = 2147483646; } }",
        "edition = '20' \"24\"; import option 'nowhere.proto'; import 'google/protobuf/go_features.proto';
         option features.(pb.go).api_level = API_OPAQUE; option (x).y = { a <b: -1e-3> [c.d/e] { f: ['}'] } };
         export message M { reserved a, b; local enum E { reserved -2 to -1; Z = 0; } int32 id = 1; }
         service S { rpc A (stream M) returns (M) { option (x) = {}; } };",
        "syntax = 'proto3'; message export {} message M { export message = 2; int32 /* é */ id = 1; M M = 3; }",
    ];
    for source in sources {
        assert_eq!(json(&model(source), &[8, 7]), r#"{"id":7}"#, "{source}");
    }
}

#[test]
fn a_name_is_found_from_the_innermost_scope_outwards() {
    let model = model(
        "syntax = 'proto3'; package a.b; message T { int32 outer = 1; }
         message M { message T { int32 inner = 1; } T x = 1; b.T y = 2; .a.b.M.T z = 3; }",
    );
    let json = json(&model, &[10, 2, 8, 1, 18, 2, 8, 2, 26, 2, 8, 3]);
    assert_eq!(json, r#"{"x":{"inner":1},"y":{"outer":2},"z":{"inner":3}}"#);
}

#[test]
fn a_schema_that_leaves_doubt_is_refused() {
    let deep = "message M {".repeat(101);
    let cases = [
        ("message M { int32 a = 1; }", "m.proto:1:13: expected 'optional'"),
        ("edition = '2099';", "unknown edition"),
        ("edition = '2023'; option features.field_presence = SOME;", "has no value SOME"),
        ("edition = '2023'; option features.presence = IMPLICIT;", "no feature presence"),
        ("message M { optional N a = 1; }", "M.a: the type N is not defined"),
        ("message M { optional int32 a = 1; optional int32 b = 1; }", "two fields of the number 1"),
        ("message M { optional int32 a = 536870912; }", "is not from 1 to"),
        ("message M { optional int32 a = 1 [default = 2147483648]; }", "default does not suit"),
        ("message M { map<M, M> a = 1; }", "needs a scalar key"),
        ("message M {} enum M { A = 0; }", "M is defined twice"),
        ("import 'other.proto';", "'other.proto' was not found"),
        ("message M {} /*", "1:14: a comment has no end"),
        (&deep, "limit of 100 levels"),
    ];
    for (source, words) in cases {
        let error = load(source.as_bytes()).err().unwrap();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_spoilt_schema_is_refused_or_usable() {
    let (mut used, mut refused) = (0, 0);
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let source = generate::schema(&mut rng);
        let descriptor = generate::descriptor(&source);
        let record = generate::message(&descriptor, 0, &mut rng);
        let files = vec![descriptor.parent_file().file_descriptor_proto().clone()];
        let set = prost_reflect::prost_types::FileDescriptorSet { file: files }.encode_to_vec();
        for sound in [source.as_bytes(), &set] {
            for _ in 0..40 {
                let (mut bytes, at) = (sound.to_vec(), rng.usize(..sound.len()));
                bytes[at] = if rng.bool() { sound[rng.usize(..sound.len())] } else { rng.u8(..20) };
                let Ok(model) = load(&bytes).and_then(|schema| schema.message(Some("M0"))) else {
                    refused += 1;
                    continue;
                };
                let (name, set) = model.descriptor().encode();
                let [mut ours, mut sent] = [Vec::new(), Vec::new()];
                let sent_model = Descriptor::decode(&name, &set).unwrap().model();
                assert_eq!(write_json(&model, &record, &mut ours), write_json(&sent_model, &record, &mut sent));
                assert_eq!(ours, sent, "seed {seed}");
                used += usize::from(
                    ProtobufSerDe::new(model, &[], Mapping::Osmia, Clock::new("UTC", false).unwrap()).is_ok(),
                );
            }
        }
    }
    assert!(used > 500 && refused > 500, "{used} were used and {refused} refused");
}

#[test]
fn an_inferred_schema_has_every_field() {
    let mut fields = 0;
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let descriptor = generate::descriptor(&generate::schema(&mut rng));
        let records: Vec<_> = (0..20).map(|_| generate::orderly_message(&descriptor, 0, &mut rng)).collect();
        let source = infer_schema(&records.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap();
        let (model, mut drift) = (load(source.as_bytes()).unwrap().message(None).unwrap(), Drift::default());
        for record in &records {
            fields += verify(&model, record).unwrap().known;
            drift.add(&model, record);
        }
        assert!(drift.0.keys().all(|stray| stray.is_mistyped), "seed {seed}: {drift:?}");
    }
    assert!(fields > 10_000, "{fields}");
}
