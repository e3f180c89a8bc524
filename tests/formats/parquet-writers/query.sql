SET hive.local.time.zone=Asia/Shanghai;
SET osmia.timestamp.precision=micros;
CREATE EXTERNAL TABLE latin1 (id INT, s STRING) STORED AS PARQUET LOCATION '${hivevar:case}/data/latin1';
CREATE EXTERNAL TABLE lz4 (s STRING) STORED AS PARQUET LOCATION '${hivevar:case}/data/lz4';
CREATE EXTERNAL TABLE wall (ts TIMESTAMP) STORED AS PARQUET LOCATION '${hivevar:case}/data/wall';
CREATE EXTERNAL TABLE legacy (id INT, lm ARRAY<MAP<STRING,INT>>) STORED AS PARQUET LOCATION '${hivevar:case}/data/legacy';
CREATE EXTERNAL TABLE zoned (ts TIMESTAMP) STORED AS PARQUET LOCATION '${hivevar:case}/data/zone';
CREATE EXTERNAL TABLE julian (d DATE, ts TIMESTAMP) STORED AS PARQUET LOCATION '${hivevar:case}/data/julian';
CREATE EXTERNAL TABLE renamed (n INT, id STRING) STORED AS PARQUET LOCATION '${hivevar:case}/data/latin1';

SELECT * FROM latin1 WHERE s > 'b' ORDER BY id;
SELECT length(s) FROM lz4;
SELECT * FROM wall;
SELECT * FROM legacy;
SELECT * FROM zoned;
SELECT * FROM julian WHERE d = DATE '0001-01-01';
SET parquet.column.index.access=true;
SELECT * FROM renamed WHERE id = 'z';
