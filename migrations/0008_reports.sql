-- What reports read. Selling pays for one BRIN index, and for a checkpoint in every 256 versions of a SKU.
--
-- The statements that make writers wait are at the end.

-- Each adjustment and import that was applied, for lists and for the reasons of movements.
create table adjustments (
    created_at timestamptz not null,
    is_import boolean not null,
    -- Null for a large import that is older than this table.
    counted integer,
    changed integer,
    id text collate "C" not null,
    reason text,
    key text,
    actor text,
    primary key (id, is_import)
);
create index on adjustments (is_import, created_at, id);

create function adjustment_of(path text, created_at timestamptz, adjustment json) returns adjustments
language sql stable as $$
    select coalesce(it.created_at, $2), path like 'imports/%',
           json_array_length(it.lines) - coalesce((it.notes->>'zeroed')::integer, 0),
           (select count(*) filter (where before is distinct from on_hand)::integer
            from json_to_recordset(it.lines) as line(before bigint, on_hand bigint) having it.lines is not null),
           split_part(path, '/', 2), it.reason, it.key, it.actor
    from json_to_record(coalesce(adjustment, '{}'))
        as it(created_at timestamptz, reason text, key text, actor text, lines json, notes json)
$$;

create function list_earlier_adjustments() returns void language sql as $$
    insert into adjustments
    select listed.* from receipts, adjustment_of(path, created_at,
        case when path like 'adjustments/%' or pg_column_size(adjustment) < 100000 then adjustment end) listed
    where (path like 'adjustments/%' or path like 'imports/%') and adjustment is not null and not exists (
        select from adjustments where id = split_part(path, '/', 2) and is_import = (path like 'imports/%'))
$$;

create function list_adjustment() returns trigger language plpgsql as $$
begin
    insert into adjustments select * from adjustment_of(new.path, new.created_at, new.adjustment);
    return null;
end $$;

-- SKUs whose history began before there were checkpoints, with their levels at that time. The journal does not say what
-- a level's safety stock or backorder limit was, so until its first checkpoint they are taken from here.
create table early_history (
    version bigint not null,
    -- How far the worker has given that history checkpoints.
    checkpointed bigint not null default 0,
    sku text collate "C" primary key,
    levels text not null
);
create index on early_history (sku) where checkpointed + 256 < version;

insert into early_history (sku, version, levels)
select sku, version, levels from stock_row where version > 256 or levels ~ 'safety_stock|backorder_limit|by_name_only';

insert into stock_checkpoints (at, version, sku, levels)
select now(), version, sku, '[]' from stock where levels::text = '[]' on conflict do nothing;

-- A SKU's version at a time, or 0 if it did not exist. Its journal is in order of time too, so this bisects it.
create function version_at(of_sku text, moment timestamptz) returns bigint
language plpgsql stable
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
declare
    known bigint := 0;
    -- No row between `known` and `low` exists, and every row from `high` on is too late.
    low bigint := 0;
    high bigint := 1::bigint << 62;
    middle bigint := high - 1;
    probe record;
begin
    while high - low > 1 loop
        select version, at into probe from journal
        where sku = of_sku and version > low and version <= middle order by version desc limit 1;
        if found and probe.at > moment then
            high := probe.version;
        else
            known := coalesce(probe.version, known);
            low := middle;
        end if;
        middle := (low + high) / 2;
    end loop;
    -- A change that moved nothing has only its checkpoint.
    return greatest(known, (select max(version) from stock_checkpoints
                            where sku = of_sku and version > known and version < high and at <= moment));
end $$;

-- A SKU at one of its versions: its last checkpoint, with the figures that each level's last movement left.
create function stock_at_version(of_sku text, wanted bigint) returns setof stock_row
language plpgsql stable rows 1
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
declare
    base stock_checkpoints;
    early jsonb;
    result stock_row;
begin
    if wanted = 0 then
        return;
    end if;
    select * into base from stock_checkpoints where sku = of_sku and version <= wanted order by version desc limit 1;
    base.version := coalesce(base.version, 0);
    select jsonb_object_agg(level->>'location', level) into early
    from early_history, jsonb_array_elements(levels::jsonb) level where sku = of_sku and version > base.version;

    with moved as (
        select distinct on (location) location,
               jsonb_build_object('location', location, 'on_hand', m->8, 'held', m->9, 'committed', m->10) as figures
        from journal, jsonb_array_elements(movements::jsonb) m, lateral (select (m->>3) collate "C" as location) its
        where sku = of_sku and version > base.version and version <= wanted
        order by location, (m->0)::bigint desc
    ), kept as (
        select (level->>'location') collate "C" as location, level from jsonb_array_elements(base.levels::jsonb) level
    ), merged as (
        select location, coalesce(level, early->location, '{}') || coalesce(figures, '{}') as level
        from kept full join moved using (location)
    )
    select coalesce(jsonb_agg(level order by location), '[]'), coalesce(sum((level->'on_hand')::bigint), 0),
           coalesce(sum((level->'held')::bigint), 0), coalesce(sum((level->'committed')::bigint), 0)
    into result.levels, result.on_hand, result.held, result.committed from merged;

    result.sku := of_sku;
    result.version := wanted;
    result.low_stock_threshold := (select low_stock_threshold from stock where sku = of_sku);
    result.terms := base.terms;
    result.limited := false;
    result.is_split := false;
    return next result;
end $$;

-- For people: every level as it was at a time.
create function levels_at(moment timestamptz)
returns table (sku text, location text, on_hand bigint, held bigint, committed bigint) language sql stable as $$
    select stock.sku, level.*
    from stock, stock_at_version(stock.sku, version_at(stock.sku, moment)) past,
         json_to_recordset(past.levels::json) as level(location text, on_hand bigint, held bigint, committed bigint)
$$;

-- Gives one SKU's early history a few more checkpoints. False if none lacks any.
create function checkpoint_early_history() returns boolean language plpgsql as $$
declare
    early early_history;
    next record;
begin
    select * into early from early_history where checkpointed + 256 < version order by sku limit 1 for update skip locked;
    if not found then
        return false;
    end if;
    for step in 1 .. 20 loop
        select version, at into next from journal
        where sku = early.sku and version between early.checkpointed + 256 and early.version order by version limit 1;
        early.checkpointed := coalesce(next.version, early.version);
        exit when not found;
        insert into stock_checkpoints (at, version, sku, levels)
        select next.at, version, sku, levels from stock_at_version(early.sku, next.version) on conflict do nothing;
    end loop;
    update early_history set checkpointed = early.checkpointed where sku = early.sku;
    return true;
end $$;

-- A BRIN index finds the rows of a stretch of time but cannot give them in order, so a list sorts one window at a time.
-- This gives the start of a window that ends at `until` and has at most `most` rows, unless one instant has more.
create function journal_window(since timestamptz, until timestamptz, most integer) returns timestamptz
language plpgsql stable set jit = off set enable_seqscan = off
as $$
declare
    tick constant interval := '1 microsecond';
    whole constant bigint := extract(epoch from until - since) * 1000000;
    width bigint := least(whole, 1000000);
    fits bigint := 0;
    too_wide bigint;
    size integer;
begin
    loop
        select count(*) into size from (select from journal where at between until - width * tick and until limit most + 1) it;
        if size > most then
            too_wide := width;
        elsif width = whole then
            return since;
        elsif size >= most / 8 then
            return until - width * tick;
        else
            fits := width;
        end if;
        if too_wide - fits <= 1 then
            return until - fits * tick;
        end if;
        width := coalesce((fits + too_wide) / 2, least(whole, width * 8));
    end loop;
end $$;

-- A window's rows, newest first, from a place on.
create function journal_by_time(since timestamptz, until timestamptz, place_at timestamptz, place_sku text,
                                place_version bigint, most bigint) returns setof journal
language sql stable set jit = off set enable_seqscan = off
as $$
    select * from journal
    where at between since and least(until, place_at) and (at, sku, version) <= (place_at, place_sku, place_version)
    order by at desc, sku desc, version desc limit most
$$;

-- Every search by time reads all the pages that are not yet summarised, and autovacuum would leave minutes of them.
-- Only the index's owner may do this. It gives way to a vacuum, which does the same.
create function summarise_journal() returns void
language plpgsql security definer set search_path from current set lock_timeout = '50ms' as $$
begin
    perform brin_summarize_new_values('journal_at');
exception when lock_not_available then
    null;
end $$;

select list_earlier_adjustments();

-- Vacuum lets new rows into old pages, which would spoil a plain minimum and maximum.
create index if not exists journal_at on journal using brin (at timestamptz_minmax_multi_ops) with (pages_per_range = 32);

-- A trigger, so that it also lists what the release before this one writes.
create trigger list_adjustment after insert on receipts
for each row when (new.adjustment is not null) execute function list_adjustment();
select list_earlier_adjustments();
drop function list_earlier_adjustments;

create or replace view movements as
select sku, (m->>0)::bigint as version, at, m->>1 as cause, m->>2 as ref, (m->>3) collate "C" as location, m->>4 as key,
       (m->>5)::bigint as on_hand_change, (m->>6)::bigint as held_change, (m->>7)::bigint as committed_change,
       (m->>8)::bigint as on_hand, (m->>9)::bigint as held, (m->>10)::bigint as committed,
       m->>11 as actor,
       (select reason from adjustments
        where m->>1 in ('delta', 'count') and id = m->>2 and not is_import and created_at = at) as reason
from journal, json_array_elements(movements::json) as m;

-- For people: the figures that the API works out, for each level and for each SKU.
create view level_figures as
select sku, location, on_hand, held, committed, incoming, safety_stock, backorder_limit, auto_allocate,
       low_stock_threshold, for_sale as sellable,
       case when for_sale then greatest(0, free - safety_stock) else 0 end as in_stock,
       case when for_sale then greatest(0, free + presale + backorder_limit - safety_stock) else 0 end as available,
       greatest(0, -free - presale - backorder_limit) as shortfall
from levels join (select sku, low_stock_threshold, terms from stock_row) item using (sku),
     lateral (select on_hand - held - committed as free, sellable and terms::json->'not_for_sale' is null as for_sale) its;

create view stock_figures as
select sku, on_hand, held, committed, low_stock_threshold, coalesce(incoming, 0)::bigint as incoming,
       greatest(0, least(coalesce(in_stock, 0), cap))::bigint as in_stock,
       greatest(0, least(coalesce(available, 0), cap))::bigint as available, coalesce(shortfall, 0)::bigint as shortfall
from listed_stock, lateral (
    select sum(incoming) as incoming, sum(shortfall) as shortfall, sum(available - shortfall) as cap,
           sum(in_stock) filter (where auto_allocate) as in_stock, sum(available) filter (where auto_allocate) as available
    from level_figures where level_figures.sku = listed_stock.sku) summed;
