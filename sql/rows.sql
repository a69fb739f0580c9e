-- Rows as the service reads them. Each view is also the type in which its rows travel to `write_batch`.

create or replace view stock_row as
select sku, changed_at, version::bigint, on_hand::bigint, held::bigint, committed::bigint, low_stock_threshold, limited,
       sellable, retired, is_short, needs_review, components::text, drop_id, drop_closes_at,
       coalesce(levels, (select concat('[', string_agg(level, ',' order by location), ']')
                         from split_levels where split_levels.sku = stock.sku)) as levels
from stock;

create or replace view reservation_row as
select id, state::text, version, skus, customer, created_at, expires_at, ended_at, expired_at, fingerprint, lines, terms,
       metadata::text, refusal::text, named_cart::text, ranked_at, turn, claims
from reservations;

create or replace view order_row as
select id, version, open, skus, customer, reference, created_at, lines, terms, metadata::text, ranked_at, turn, claims
from orders;

create or replace view receipt_row as
select path, fingerprint, refusal::text, adjustment::text, effect, reversed_at, refused_for, row_errors from receipts;

-- `items` has no row until an item is first written.
create or replace view item_row as
select sku, low_stock_threshold, name, metadata, items.version, sellable, retired from stock left join items using (sku);

-- The holds that have been overdue for longest, of some SKUs or (with null) of all. It stops at `most_holds`, or once
-- they have `most_skus` between them.
create or replace function overdue_holds(
    of_skus text[], at timestamptz, except_ids text[], most_holds integer, most_skus integer,
    out ids text[], out has_more boolean)
language plpgsql stable
set plan_cache_mode = force_generic_plan set jit = off set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off
as $$
declare
    due record;
    size integer := 0;
begin
    ids := '{}';
    for due in
        select id, cardinality(skus) as size from reservation_states
        where state = 'held' and ends_at <= at and (of_skus is null or skus && of_skus) and id <> all(except_ids)
        order by ends_at limit most_holds + 1
    loop
        has_more := cardinality(ids) = most_holds or size >= most_skus;
        if has_more then return; end if;
        ids := ids || due.id;
        size := size + due.size;
    end loop;
    has_more := false;
end $$;
