-- No earlier release can use the tables after this. Functions and views are not defined here: `sql/` has them, and is
-- installed in the same transaction.

-- All at once and first, so that waiting for a table never wastes work.
lock table counts, import_labels, inbounds, journal, ledger, outbox, receipts, reservations in access exclusive mode;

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

-- From here on a shelf is worked out by replaying its reports, so each report must keep what it stated.
set local work_mem = '64MB';
set local maintenance_work_mem = '256MB';
set local jit = off;

-- Every movement of goods, and every count's. Those of a count that was `is_early` are from before `counts` had a row for each.
create temporary table goods on commit drop as
select sku, journal.version as row_version, (m->>0)::bigint as version, at, (m->>3) collate "C" as location, m->>1 as cause,
       (m->>2) collate "C" as ref, m->12->>'step' as step, m->12->>'of_count' as of_count,
       coalesce((m->12->>'occurred_at')::timestamptz, at) as occurred_at, (m->>5)::bigint as on_hand,
       coalesce((m->12->'unavailable'->>0)::bigint, 0) as unavailable,
       at < (select installed_on from _sqlx_migrations where version = 9) as is_early
from journal, jsonb_array_elements(movements::jsonb) m
where (moves_goods or strpos(movements, '"count"') > 0)
  and (m->>1 = 'count' or m->>5 <> '0' or m->12->'unavailable'->>0 <> '0');

-- An early count's movement is dated when it was recorded, and only a level's last count has its own time in `counts`.
with redated as (
    update goods set occurred_at = counted_at
    from (select sku, location, max(counted_at) as counted_at from counts where version = 0 and id <> '' group by 1, 2) last
    where (goods.sku, goods.location) = (last.sku, last.location) and is_early and cause = 'count' and at > counted_at
    returning goods.*)
select sku, row_version, version, jsonb_build_object('occurred_at', occurred_at) as details into temporary amended from redated;
create index on goods (sku, location, occurred_at);
analyze goods;

-- A departure was forced if it booked `found`.
insert into amended
select sku, ship.row_version, ship.version, '{"role": "forced_sale"}'
from goods ship join goods found using (sku, location, ref, at)
where ship.cause = 'ship' and ship.step is null and found.cause = 'found' and found.step is null and found.on_hand > 0;

-- A reversal names the movement that it undoes.
insert into amended
select distinct on (sku, reversal.version) sku, reversal.row_version, reversal.version,
       jsonb_build_object('role', jsonb_build_object('reverses', original.version))
from goods reversal join goods original using (sku, location, ref, occurred_at)
where reversal.cause = 'reversal' and reversal.of_count is null and original.cause in ('ship', 'return', 'receive', 'delta')
  and original.step is not distinct from reversal.step and (original.step is null) = (original.cause = 'delta')
  and original.on_hand = -reversal.on_hand and original.version < reversal.version
order by sku, reversal.version, original.unavailable = -reversal.unavailable desc, original.version desc;

insert into amended select sku, row_version, version, '{}' from goods where of_count is not null;
update journal j set (movements, backdated_to) = (
    select jsonb_agg(case when a.version is null then m else
               (m - 12 - 11) || jsonb_build_array(m->11, coalesce(m->12, '{}') - 'of_count' || a.details) end order by place)::text,
           least(j.backdated_to, min((a.details->>'occurred_at')::timestamptz))
    from jsonb_array_elements(j.movements::jsonb) with ordinality as unpacked(m, place)
         left join jsonb_to_recordset(rows.amendments) a(version bigint, details jsonb) on a.version = (m->>0)::bigint)
from (select sku, row_version, jsonb_agg(jsonb_build_object('version', version, 'details', details)) as amendments
      from amended group by 1, 2) rows
where (j.sku, j.version) = (rows.sku, rows.row_version);

-- `moves_goods` now covers a count's own difference.
update journal j set moves_goods = true
from (select distinct sku, row_version from goods where cause = 'count' and (on_hand <> 0 or unavailable <> 0)) counted
where (j.sku, j.version) = (counted.sku, counted.row_version) and not moves_goods;

create temporary table shared_ids on commit drop as
select id from adjustments group by id having count(*) = 2;

-- A count stated what its level had at that time, as far as the ledger knew once the count was recorded. It stated
-- `unavailable` only if it changed that other than by capping it.
create temporary table old_counts on commit drop as
with listed as (
    select counted_at, sku, location, id, version, serial from counts where version > 0
    union all
    select occurred_at, sku, location, ref, version, 0 from goods where is_early and cause = 'count'
    union all
    -- An adjustment and an import with one ID and one time shared a row. This is the second of them.
    select counted_at, sku, location, id, g.version, serial
    from counts c join goods g using (sku, location)
    where id in (select id from shared_ids) and (ref, occurred_at, cause) = (id, counted_at, 'count') and of_count is null
      and g.version > c.version and not is_early
    union all
    -- An early count that changed nothing.
    select counted_at, sku, location, null, coalesce((select max(version) from goods g
        where (g.sku, g.location) = (c.sku, c.location) and is_early), 0), serial
    from counts c where version = 0 and id = ''
), running as (
    select *, sum(on_hand) over so_far as on_hand_after, sum(unavailable) over so_far as unavailable_after,
           max(at) over so_far as last_at
    from (select sku, location, version, at, on_hand, unavailable, null as counted_at, null as id, null as serial from goods
          union all select sku, location, version, null, 0, 0, counted_at, id, serial from listed) both_kinds
    window so_far as (partition by sku, location order by version))
select counted_at, sku, location, id, version, serial, on_hand_after - since.on_hand as on_hand,
       unavailable_after - since.unavailable as unavailable, own.unavailable as own_unavailable, own.at as recorded_at
from running c, lateral (
    select coalesce(sum(on_hand), 0) as on_hand, coalesce(sum(unavailable), 0) as unavailable from goods g
    where c.last_at > c.counted_at and (g.sku, g.location) = (c.sku, c.location) and occurred_at > counted_at
      and occurred_at <= c.last_at and g.version <= c.version) since
    left join lateral (
    select unavailable, at from goods g
    where (g.sku, g.location, g.occurred_at, g.ref) = (c.sku, c.location, c.counted_at, c.id) and cause = 'count'
      and of_count is null and g.version <= c.version order by g.version desc limit 1) own on true
where counted_at is not null;

-- `on_hand` or `unavailable` is null unless the count stated it. `is_dated` says that it was recorded after `counted_at`.
-- `version` is its SKU's, and `serial` orders the counts that share one.
truncate counts;
alter table counts drop constraint counts_pkey, alter id drop not null, alter version drop default, add on_hand bigint,
    add unavailable bigint, add is_dated boolean not null, add is_import boolean not null;
insert into counts (counted_at, sku, location, id, version, on_hand, unavailable, is_dated, is_import)
select counted_at, sku, location, c.id, version, on_hand,
       case when own_unavailable > 0 or own_unavailable < 0 and unavailable < on_hand then unavailable end,
       counted_at < coalesce(recorded_at, case when its.is_import then import.created_at else adjustment.created_at end, 'infinity'),
       its.is_import
from old_counts c
     left join adjustments import on import.id = c.id and import.is_import
     left join adjustments adjustment on adjustment.id = c.id and not adjustment.is_import,
     -- If the two share the ID, it is the adjustment's only if that could have made it.
     lateral (select import.id is not null and (adjustment.id is null or not exists (
         select from receipts r, json_array_elements(r.adjustment->'lines') line
         where path = 'adjustments/' || c.id and reversed_at is null and (effect::json->>'at')::timestamptz = counted_at
           and r.created_at = coalesce(recorded_at, r.created_at)
           and (line->>'sku', line->>'location') = (c.sku, c.location))) as is_import) its
order by version, serial;
alter table counts add primary key (sku, location, counted_at, serial);
analyze counts;
drop table amended;

-- For reversing a receipt: when its inbound was closed, and each SKU's units that needed `allow_more`.
alter table inbounds add closings timestamptz[] not null default '{}', add beyond_plan json;
update inbounds set beyond_plan = raised.by_sku
from (select id, json_object_agg(sku, json_build_array(units, last_at)) as by_sku from (
          select split_part(path, '/', 2) as id, line->>0 as sku, sum((line->>1)::bigint) as units,
                 max((effect::json->>'at') collate "C") as last_at
          from receipts, json_array_elements(effect::json->'raised') line
          where path > 'inbounds/' and path < 'inbounds0' and reversed_at is null group by 1, 2) lines
      group by id) raised
where inbounds.id = raised.id;
with written_off as (
    select id, sum((line->>'written_off')::bigint) as units from inbounds, json_array_elements(lines) line group by id
), closed as (
    -- Its last change is taken for its closing.
    update inbounds i set closings = array(
        select created_at from receipts where path > 'inbounds/' || i.id || '/changes/' and path < 'inbounds/' || i.id || '/changes0'
          and refusal is null order by created_at desc limit 1)
    from written_off where i.id = written_off.id and units > 0 returning written_off.*)
update receipts set effect = (effect::jsonb || '{"closings": 1}')::text
from closed
where path > 'inbounds/' || id || '/receipts/' and path < 'inbounds/' || id || '/receipts0'
  and (effect::json->>'written_off')::bigint >= units;
