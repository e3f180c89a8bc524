CREATE EXTERNAL TABLE t (id BIGINT, i INT, s STRING, d DOUBLE, m DECIMAL(9,2), day DATE, ts TIMESTAMP)
STORED AS ORC LOCATION '${hivevar:case}/data';
SELECT count(*) FROM t WHERE id >= 390;
SELECT count(*) FROM t WHERE i = -46;
SELECT count(*) FROM t WHERE s = 'key 104';
SELECT count(*) FROM t WHERE d > 1000;
SELECT count(*) FROM t WHERE i IS NULL;
