//! Hive's Java class names, and the ones that each word of STORED AS stands for.

use osmia_catalog::Storage;
use osmia_types::did_you_mean;

use crate::Result;

pub(super) const LAZY_SIMPLE: &str = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe";
pub(crate) const HIVE_JSON: &str = "org.apache.hadoop.hive.serde2.JsonSerDe";
pub(crate) const OPEN_CSV: &str = "org.apache.hadoop.hive.serde2.OpenCSVSerde";
pub(crate) const COLUMNAR: &str = "org.apache.hadoop.hive.serde2.columnar.ColumnarSerDe";

#[derive(Clone, Copy)]
pub(super) struct StoredAs {
    pub word: &'static str,
    pub input_format: &'static str,
    output_format: &'static str,
    pub serde: &'static str,
}

pub(super) const TEXTFILE: StoredAs = StoredAs {
    word: "TEXTFILE",
    input_format: "org.apache.hadoop.mapred.TextInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
    serde: LAZY_SIMPLE,
};
const JSONFILE: StoredAs = StoredAs { word: "JSONFILE", serde: HIVE_JSON, ..TEXTFILE };
pub(super) const SEQUENCEFILE: StoredAs = StoredAs {
    word: "SEQUENCEFILE",
    input_format: "org.apache.hadoop.mapred.SequenceFileInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
    serde: LAZY_SIMPLE,
};
pub(super) const RCFILE: StoredAs = StoredAs {
    word: "RCFILE",
    input_format: "org.apache.hadoop.hive.ql.io.RCFileInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.RCFileOutputFormat",
    serde: "org.apache.hadoop.hive.serde2.columnar.LazyBinaryColumnarSerDe",
};
pub(super) const PARQUET: StoredAs = StoredAs {
    word: "PARQUET",
    input_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
    serde: "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
};
pub(super) const ORC: StoredAs = StoredAs {
    word: "ORC",
    input_format: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat",
    output_format: "org.apache.hadoop.hive.ql.io.orc.OrcOutputFormat",
    serde: "org.apache.hadoop.hive.ql.io.orc.OrcSerde",
};

const FORMATS: [StoredAs; 6] = [TEXTFILE, JSONFILE, SEQUENCEFILE, RCFILE, PARQUET, ORC];

/// The SerDes that read only one format's files, with that format's word.
pub(super) const BOUND_SERDES: [(&str, &str); 5] = [
    (RCFILE.serde, RCFILE.word),
    (COLUMNAR, RCFILE.word),
    (PARQUET.serde, PARQUET.word),
    ("parquet.hive.serde.ParquetHiveSerDe", PARQUET.word),
    (ORC.serde, ORC.word),
];

pub(super) const AVRO_INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat";
pub(super) const AVRO_SERDE: &str = "org.apache.hadoop.hive.serde2.avro.AvroSerDe";
pub(super) const NO_AVRO: &str = "Avro files are not supported; convert them to Parquet or ORC";

/// Fills in the classes that STORED AS stands for, or Hive's defaults if the statement names no format.
pub(crate) fn complete_storage(storage: &mut Storage, stored_as: Option<&str>) -> Result<()> {
    let format = match (storage.handler.is_some(), stored_as) {
        (true, None) => return Ok(()),
        (true, Some(_)) => return Err("a table can't have both STORED BY and STORED AS".into()),
        (false, None) => TEXTFILE,
        (false, Some(word)) => format_of(&word.to_ascii_uppercase())?,
    };
    storage.input_format.get_or_insert_with(|| format.input_format.to_owned());
    storage.output_format.get_or_insert_with(|| format.output_format.to_owned());
    storage.serde.get_or_insert_with(|| format.serde.to_owned());
    Ok(())
}

fn format_of(word: &str) -> Result<StoredAs> {
    let words = FORMATS.map(|format| format.word);
    match word {
        "AVRO" | "AVROFILE" => Err(NO_AVRO.into()),
        "PROTOBUF" => Err("protobuf is a storage handler: write STORED BY 'protobuf'".into()),
        "PARQUETFILE" => Ok(PARQUET),
        "ORCFILE" => Ok(ORC),
        _ => FORMATS.into_iter().find(|format| format.word == word).ok_or_else(|| {
            format!("STORED AS can't be {word}: it is one of {}{}", words.join(", "), did_you_mean(word, words)).into()
        }),
    }
}
