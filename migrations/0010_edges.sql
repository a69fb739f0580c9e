-- No earlier release can use the tables after this. Functions and views are not defined here: `sql/` has them, and is
-- installed in the same transaction.

-- All at once and first, so that waiting for a table never wastes work.
lock table import_labels, ledger, outbox, receipts, reservations in access exclusive mode;

-- An earlier release's worker reads `ledger.home` at its start, and so stops there.
alter table ledger rename home to home_database;

-- What tells a copy of the database's files from the original. `sql/copies.sql` has the rule.
alter table ledger add copy_mark text not null default '', add addresses text[], add server_started_at timestamptz;

-- With `replica identity full`, a subscriber has to compare whole rows, which it cannot do with `json` columns.
alter table outbox add primary key (serial), replica identity default;

-- When a store's key is refused, its locations, so that it can read the refusal later. Otherwise null.
alter table receipts add refused_for text[];

-- An import is known by its file and options, so a retry no longer reads the file. It needs neither what the file's labels
-- meant, nor the file to name the rows for which it was refused.
drop table import_labels;
alter table receipts add row_errors text;

-- The default, pglz, takes several times as long over an import's receipt, and over its lists of SKUs.
do $$ begin
    alter table receipts alter adjustment set compression lz4;
    alter table outbox alter snapshots set compression lz4, alter items set compression lz4;
exception when feature_not_supported then null;
end $$;

-- A hold that draws have emptied stays with the stores that its units were at.
update reservations source
set terms = (source.terms::jsonb || jsonb_build_object('belongs_to', drawn.locations))::text
from (select terms::json->>'draw_from' as id, jsonb_agg(distinct line->'location') as locations
      from reservations, jsonb_array_elements(lines::jsonb) line
      where strpos(terms, '"draw_from"') > 0 and state <> 'refused' group by 1) drawn
where source.id = drawn.id and source.lines = '[]' and source.terms is not null;
