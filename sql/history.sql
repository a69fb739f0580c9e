-- What reports read: a SKU at a time, and the journal by time.

-- A SKU's version at a time, or 0 if it did not exist. Its journal is in order of time too, so this bisects it.
create or replace function version_at(of_sku text, moment timestamptz) returns bigint
language plpgsql stable
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
declare
    known bigint := 0;
    -- No row between `known` and `low` exists, and every row from `high` on is too late.
    low bigint := 0;
    high bigint := (select version + 1 from stock where sku = of_sku);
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

-- A SKU at one of its versions: its last checkpoint, with the figures that each level's last movement left. A kit
-- reads as retired, since neither has stock to show. At version 0 it has no levels.
create or replace function stock_at_version(of_sku text, wanted bigint) returns setof stock_row language plpgsql stable rows 1
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off
as $$
declare
    base stock_checkpoints;
    result stock_row;
begin
    
    select * into base from stock_checkpoints where sku = of_sku and version <= wanted order by version desc limit 1;
        select * into result from stock_row where sku = of_sku;
    if not found then return; end if;

    with moved as (
        select distinct on (location) location,
               jsonb_build_object('location', location, 'on_hand', m->8, 'held', m->9, 'committed', m->10,
                                  'unavailable', coalesce(m->12->'unavailable'->1, '0'),
                                  'in_transit', coalesce(m->12->'in_transit'->1, '0')) as figures
        from journal, jsonb_array_elements(movements::jsonb) m, lateral (select (m->>3) collate "C" as location) its
        where sku = of_sku and version > coalesce(base.version, 0) and version <= wanted order by location, (m->0)::bigint desc
    ), kept as (
        select (level->>'location') collate "C" as location, level - 'queue' - 'forced' - 'provisional_find' as level
        from jsonb_array_elements(base.levels::jsonb) level
    )
    select coalesce(jsonb_agg(coalesce(level, '{}') || coalesce(figures, '{}') order by location), '[]')
    into result.levels from kept full join moved using (location);

    result.version := wanted;
    result.sellable := base.sellable is not false;
    result.retired := base.is_listed is false;
    result.components := null;
    return next result;
end $$;

-- What had happened to some SKUs by a time, and was recorded after it.
drop function if exists reported_after;
create function reported_after(skus text[], moment timestamptz)
returns table (sku text, location text, on_hand bigint, held bigint, committed bigint, unavailable bigint, incoming bigint,
               in_transit bigint, presale bigint)
language sql stable set jit = off set enable_seqscan = off
as $$
    with late as (
        select its, m->>3 as location, (m->>2) collate "C" as ref, sum((m->>5)::bigint) as on_hand, sum((m->>6)::bigint) as held,
               sum((m->>7)::bigint) as committed, coalesce(sum((m->12->'unavailable'->>0)::bigint), 0) as unavailable,
               coalesce(sum((m->12->'incoming'->>0)::bigint), 0) as incoming,
               coalesce(sum((m->12->'in_transit'->>0)::bigint), 0) as in_transit
        from unnest(skus) its,
             lateral (select movements from journal where sku = its and backdated_to <= moment and at > moment offset 0) late,
             jsonb_array_elements(movements::jsonb) m
        where (m->12->>'occurred_at')::timestamptz <= moment group by 1, 2, 3)
    -- An order or a purchase order that the ledger did not have by then has nothing in its figures for a step to change.
    select its, location, sum(on_hand)::bigint, sum(held)::bigint,
           sum(case when committed < 0 and (select created_at > moment from reservations where id = ref) then 0 else committed end)::bigint,
           sum(unavailable)::bigint, coalesce(sum(incoming) filter (where was_due), 0)::bigint, sum(in_transit)::bigint,
           coalesce(sum(incoming) filter (where was_due and presell), 0)::bigint
    from late left join lateral (
        select presell, created_at <= moment or source is not null as was_due from inbounds where incoming <> 0 and id = ref offset 0
    ) inbound on true
    group by 1, 2
$$;

-- A BRIN index finds the rows of a stretch of time but cannot give them in order, so a list sorts one window at a time.
-- This gives the start of a window that ends at `until` and has at most `most` rows, unless one instant has more.
create or replace function journal_window(since timestamptz, until timestamptz, most integer) returns timestamptz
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
create or replace function journal_by_time(since timestamptz, until timestamptz, place_at timestamptz, place_sku text,
                                place_version bigint, most bigint) returns setof journal
language sql stable set jit = off set enable_seqscan = off
as $$
    select * from journal
    where at between since and least(until, place_at) and (at, sku, version) <= (place_at, place_sku, place_version)
    order by at desc, sku desc, version desc limit most
$$;

-- Every search by time reads all the pages that are not yet summarised, and autovacuum would leave minutes of them.
-- Only the index's owner may do this. It gives way to a vacuum, which does the same.
create or replace function summarise_journal() returns void
language plpgsql security definer set search_path from current set lock_timeout = '50ms' as $$
begin
    perform brin_summarize_new_values('journal_at');
exception when lock_not_available then
    null;
end $$;
