SET hive.local.time.zone=America/New_York;
CREATE EXTERNAL TABLE renamed (price INT, a INT) STORED AS ORC LOCATION '${hivevar:case}/data/renamed'
TBLPROPERTIES ('orc.force.positional.evolution'='true');
CREATE EXTERNAL TABLE no_zone (ts TIMESTAMP) STORED AS ORC LOCATION '${hivevar:case}/data/no-zone';
CREATE EXTERNAL TABLE null_key (id INT, m MAP<STRING,INT>) STORED AS ORC LOCATION '${hivevar:case}/data/null-key';
CREATE EXTERNAL TABLE latin1 (id INT, s STRING) STORED AS ORC LOCATION '${hivevar:case}/data/latin1';
CREATE EXTERNAL TABLE before_1970 (ts TIMESTAMP) STORED AS ORC LOCATION '${hivevar:case}/data/before-1970';
CREATE EXTERNAL TABLE no_metadata (n INT) STORED AS ORC LOCATION '${hivevar:case}/data/no-metadata';

SELECT * FROM renamed;
SELECT * FROM no_zone;
SELECT id, m['k'] FROM null_key ORDER BY id;
SELECT * FROM latin1 ORDER BY id;
SELECT * FROM before_1970;
SELECT * FROM no_metadata;
