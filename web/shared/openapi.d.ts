// Generated from /openapi.json by `make page-types`. Do not edit.

export interface paths {
    "/healthz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["healthz"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/readyz": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["readyz"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/adjustments": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_adjustments"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/adjustments/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_adjustment"];
        put: operations["adjust"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/adjustments/{id}/reversal": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_adjustment_reversal"];
        put: operations["reverse_adjustment"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/availability": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_availability"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/availability/{sku}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["diagnose"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/drops": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_drops"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/drops/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_drop"];
        put: operations["set_drop"];
        post?: never;
        delete: operations["delete_drop"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/drops/{id}/entries": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_entries"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/drops/{id}/entries/{entry_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_entry"];
        put: operations["enter"];
        post?: never;
        delete: operations["withdraw"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_events"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/exports/movements": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["export_movements"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/exports/stock": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["export_stock"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/imports": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_imports"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/imports/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_import"];
        put: operations["import_stock"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/imports/{id}/progress": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_import_progress"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/imports/{id}/reversal": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_import_reversal"];
        put: operations["reverse_import"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/inbounds": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_inbounds"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/inbounds/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_inbound"];
        put: operations["create_inbound"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/inbounds/{id}/changes/{change_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_inbound_change"];
        put: operations["change_inbound"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/inbounds/{id}/receipts/{receipt_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_receipt"];
        put: operations["receive"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/inbounds/{id}/receipts/{receipt_id}/reversal": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_receipt_reversal"];
        put: operations["reverse_receipt"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/items": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_items"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/items/{sku}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_item"];
        put: operations["set_item"];
        post?: never;
        delete: operations["retire_item"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/key": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_key"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/kits": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_kits"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/kits/{sku}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_kit"];
        put: operations["set_kit"];
        post?: never;
        delete: operations["delete_kit"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/limits": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_limits"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/limits/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_limit"];
        put: operations["set_limit"];
        post?: never;
        delete: operations["delete_limit"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/locations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_locations"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/locations/{location}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_location"];
        put: operations["set_location"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/movements": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_all_movements"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_orders"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_order"];
        put: operations["place_order"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/cancellations/{step_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_cancellation"];
        put: operations["cancel_units"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/changes/{change_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_order_change"];
        put: operations["change_order"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/returns/{step_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_return"];
        put: operations["take_back"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/returns/{step_id}/reversal": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_return_reversal"];
        put: operations["reverse_return"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/shipments/{step_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_shipment"];
        put: operations["ship"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/orders/{id}/shipments/{step_id}/reversal": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_shipment_reversal"];
        put: operations["reverse_shipment"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_reservations"];
        put?: never;
        post: operations["reserve_with_key"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_reservation"];
        put: operations["reserve"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/cancel": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: operations["cancel"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/changes/{change_id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_change"];
        put: operations["change_hold"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/reservations/{id}/confirm": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: operations["confirm"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/status": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_status"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_stock"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock/{sku}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_stock"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock/{sku}/locations/{location}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put: operations["set_policy"];
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/stock/{sku}/movements": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_movements"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_webhooks"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["get_webhook"];
        put: operations["set_webhook"];
        post?: never;
        delete: operations["delete_webhook"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/attempts": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get: operations["list_attempts"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/v1/webhooks/{id}/replay": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post: operations["replay_webhook"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        AdjustedLevel: {
            before?: number | null;
            location: components["schemas"]["LocationId"];
            on_hand: number;
            sku: components["schemas"]["Sku"];
            unavailable?: number;
            unavailable_before?: number;
        };
        Adjustment: {
            actor?: components["schemas"]["Text"] | null;
            created_at: components["schemas"]["Timestamp"];
            id: components["schemas"]["RequestId"];
            key?: components["schemas"]["Text"] | null;
            lines: components["schemas"]["AdjustedLevel"][];
            reason?: components["schemas"]["Text"] | null;
            reversed_at?: components["schemas"]["Timestamp"] | null;
        };
        AdjustmentLine: {
            count?: components["schemas"]["Count"] | null;
            delta?: components["schemas"]["Delta"] | null;
            expected?: components["schemas"]["Count"] | null;
            location?: components["schemas"]["LocationId"];
            sku: components["schemas"]["Sku"];
            unavailable?: components["schemas"]["Count"] | null;
            unavailable_delta?: components["schemas"]["Delta"] | null;
        };
        AdjustmentLines: components["schemas"]["AdjustmentLine"][];
        AdjustmentPreview: components["schemas"]["Adjustment"] & {
            dry_run: boolean;
        };
        AdjustmentRequest: {
            as_of?: components["schemas"]["Timestamp"] | null;
            create?: boolean;
            free_only?: boolean;
            lines: components["schemas"]["AdjustmentLines"];
            reason?: components["schemas"]["Text"] | null;
        };
        Amount: {
            quantity: components["schemas"]["Count"];
            sku: components["schemas"]["Sku"];
            unavailable?: components["schemas"]["Count"] | null;
        };
        Amounts: components["schemas"]["Amount"][];
        Arrival: {
            all?: boolean;
            allow_more?: boolean;
            lines?: components["schemas"]["Amounts"] | null;
            location?: components["schemas"]["LocationId"] | null;
            reason?: components["schemas"]["Text"] | null;
            received_at?: components["schemas"]["Timestamp"] | null;
        };
        Availabilities: {
            data: components["schemas"]["Availability"][];
        };
        Availability: {
            available: number | null;
            drop?: components["schemas"]["RequestId"] | null;
            expected_at?: components["schemas"]["Timestamp"] | null;
            in_stock?: number | null;
            sku: components["schemas"]["Sku"];
        };
        Booked_Inbound: {
            created_at: components["schemas"]["Timestamp"];
            expected_at?: components["schemas"]["Timestamp"] | null;
            from?: components["schemas"]["LocationId"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["InboundLine"][];
            location: components["schemas"]["LocationId"];
            metadata: components["schemas"]["Metadata"];
            open: boolean;
            presell: boolean;
            reference?: components["schemas"]["Text"] | null;
            version: number;
        } & {
            reversed_at?: components["schemas"]["Timestamp"] | null;
        };
        Booked_Order: {
            created_at: components["schemas"]["Timestamp"];
            customer?: components["schemas"]["Text"] | null;
            draw_from?: components["schemas"]["RequestId"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["OrderLine"][];
            metadata: components["schemas"]["Metadata"];
            open: boolean;
            reference?: components["schemas"]["Text"] | null;
            reference_conflict?: boolean;
            short?: components["schemas"]["ShortLine"][];
            version: number;
        } & {
            reversed_at?: components["schemas"]["Timestamp"] | null;
        };
        By: "recorded" | "occurred";
        Cart: components["schemas"]["Line"][];
        Cause: "hold" | "change" | "cancel" | "expire" | "confirm" | "ship" | "order_cancel" | "return" | "delta" | "count" | "policy" | "order" | "order_change" | "found" | "inbound" | "transfer" | "receive" | "reversal";
        ChangedLevel: {
            before: number;
            location: components["schemas"]["LocationId"];
            on_hand: number;
            shortfall: number;
            sku: components["schemas"]["Sku"];
            unavailable: number;
            unavailable_before: number;
        };
        Component: {
            quantity: components["schemas"]["Quantity"];
            sku: components["schemas"]["Sku"];
        };
        Confirmation: {
            expected_version?: number | null;
            lines?: components["schemas"]["Cart"] | null;
            reacquire?: boolean;
            reference?: components["schemas"]["Text"] | null;
        };
        ConsumerLag: {
            lag: number;
            name: string;
        };
        Count: number;
        Delta: number;
        Diagnosis: {
            available: number;
            locations: components["schemas"]["LocationDiagnosis"][];
            reasons: components["schemas"]["Reason"][];
            sku: components["schemas"]["Sku"];
        };
        Drop: {
            closes_at?: components["schemas"]["Timestamp"] | null;
            entries: components["schemas"]["EntryCounts"];
            hold_seconds: components["schemas"]["TurnTtl"];
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["DropLine"][];
            max_per_customer: components["schemas"]["Quantity"];
            opens_at: components["schemas"]["Timestamp"];
            seed?: string | null;
            seed_sha256: string;
            skus: components["schemas"]["Sku"][];
            state: components["schemas"]["DropState"];
        };
        DropEvent: {
            data: components["schemas"]["Drop"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "drop.closed" | "drop.opened";
        };
        DropLine: {
            entries: components["schemas"]["EntryCounts"];
            serving?: number | null;
            sku: components["schemas"]["Sku"];
        };
        DropState: "scheduled" | "open" | "closed";
        DropUpdate: {
            closes_at?: components["schemas"]["Timestamp"] | null;
            hold_seconds?: components["schemas"]["TurnTtl"] | null;
            max_per_customer?: components["schemas"]["Quantity"] | null;
            opens_at?: components["schemas"]["Timestamp"] | null;
            skus?: components["schemas"]["Sku"][] | null;
        };
        Entry: {
            created_at: components["schemas"]["Timestamp"];
            customer: components["schemas"]["Text"];
            drop: components["schemas"]["RequestId"];
            id: components["schemas"]["RequestId"];
            in_draw: boolean;
            lines: components["schemas"]["EntryLine"][];
            place?: number | null;
            serving?: number | null;
            state: components["schemas"]["EntryState"];
        };
        EntryCounts: {
            granted: number;
            lost: number;
            waiting: number;
            withdrawn: number;
        };
        EntryEvent: {
            data: components["schemas"]["Entry"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "entry.granted";
        };
        EntryLine: {
            quantity: components["schemas"]["Quantity"];
            sku: components["schemas"]["Sku"];
        };
        EntryRequest: {
            customer: components["schemas"]["Text"];
            lines: components["schemas"]["EntryLine"][];
        };
        EntryState: "waiting" | "granted" | "withdrawn" | "lost";
        Event: components["schemas"]["DropEvent"] | components["schemas"]["EntryEvent"] | components["schemas"]["InboundEvent"] | components["schemas"]["ItemEvent"] | components["schemas"]["KitEvent"] | components["schemas"]["LimitEvent"] | components["schemas"]["LocationEvent"] | components["schemas"]["OrderEvent"] | components["schemas"]["ReservationEvent"] | components["schemas"]["StockEvent"];
        EventPage: {
            data: components["schemas"]["Event"][];
            next: string;
        };
        EventType: "reservation.held" | "reservation.changed" | "reservation.cancelled" | "reservation.expired" | "reservation.voided" | "order.placed" | "order.shipped" | "order.cancelled" | "order.returned" | "order.changed" | "order.ready" | "stock.changed" | "stock.low" | "stock.sold_out" | "stock.back" | "stock.shortfall" | "item.updated" | "item.retired" | "inbound.created" | "inbound.received" | "inbound.changed" | "kit.updated" | "kit.deleted" | "limit.updated" | "limit.deleted" | "location.updated" | "drop.opened" | "drop.closed" | "entry.granted";
        Figures: {
            committed: number;
            held: number;
            in_transit: number;
            incoming: number;
            on_hand: number;
            unavailable: number;
        };
        HeldLine: {
            awaiting?: number | null;
            expected_at?: components["schemas"]["Timestamp"] | null;
            kit?: components["schemas"]["Sku"] | null;
            location?: components["schemas"]["LocationId"] | null;
            min_quantity?: components["schemas"]["Count"] | null;
            quantity: components["schemas"]["Quantity"];
            sku: components["schemas"]["Sku"];
        };
        HoldChange: {
            customer?: components["schemas"]["Text"] | null;
            expected_version?: number | null;
            in_stock_only?: boolean | null;
            leave?: components["schemas"]["Count"] | null;
            lines?: components["schemas"]["Cart"] | null;
            locations?: components["schemas"]["LocationList"] | null;
            ttl_seconds?: components["schemas"]["Ttl"] | null;
        };
        HoldRequest: {
            customer?: components["schemas"]["Text"] | null;
            draw_from?: components["schemas"]["RequestId"] | null;
            in_stock_only?: boolean;
            leave?: components["schemas"]["Count"] | null;
            lines: components["schemas"]["Cart"];
            locations?: components["schemas"]["LocationList"] | null;
            metadata?: components["schemas"]["Metadata"];
            ttl_seconds?: components["schemas"]["Ttl"];
        };
        Import: {
            changed: number;
            changes: components["schemas"]["AdjustedLevel"][];
            dry_run: boolean;
            id: components["schemas"]["RequestId"];
            previewed_at?: components["schemas"]["Timestamp"] | null;
            reversed_at?: components["schemas"]["Timestamp"] | null;
            rows: number;
            skipped?: components["schemas"]["Skipped"][] | null;
            unused_columns: string[];
            warnings: components["schemas"]["Warning"][];
            zeroed: number;
        };
        ImportId: {
            id: components["schemas"]["RequestId"];
        };
        ImportProgress: {
            done: number;
            levels: number;
        };
        ImportSummary: {
            actor?: components["schemas"]["Text"] | null;
            changed: number;
            created_at: components["schemas"]["Timestamp"];
            id: components["schemas"]["RequestId"];
            key?: components["schemas"]["Text"] | null;
            reversed_at?: components["schemas"]["Timestamp"] | null;
            rows: number;
        };
        Inbound: {
            created_at: components["schemas"]["Timestamp"];
            expected_at?: components["schemas"]["Timestamp"] | null;
            from?: components["schemas"]["LocationId"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["InboundLine"][];
            location: components["schemas"]["LocationId"];
            metadata: components["schemas"]["Metadata"];
            open: boolean;
            presell: boolean;
            reference?: components["schemas"]["Text"] | null;
            version: number;
        };
        InboundChange: {
            close?: boolean;
            expected_at?: components["schemas"]["Timestamp"] | null;
            lines?: components["schemas"]["Amounts"] | null;
            presell?: boolean | null;
            reason?: components["schemas"]["Text"] | null;
        };
        InboundEvent: {
            data: components["schemas"]["Inbound"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "inbound.changed" | "inbound.created" | "inbound.received";
        };
        InboundLine: {
            quantity: number;
            received: number;
            sku: components["schemas"]["Sku"];
            written_off: number;
        };
        InboundRequest: {
            expected_at?: components["schemas"]["Timestamp"] | null;
            from?: components["schemas"]["LocationId"] | null;
            lines: components["schemas"]["Amounts"];
            location?: components["schemas"]["LocationId"];
            metadata?: components["schemas"]["Metadata"] | null;
            presell?: boolean;
            reason?: components["schemas"]["Text"] | null;
            reference?: components["schemas"]["Text"] | null;
            shipped_at?: components["schemas"]["Timestamp"] | null;
        };
        Item: {
            low_stock_threshold?: number | null;
            metadata: components["schemas"]["Metadata"];
            name?: components["schemas"]["Text"] | null;
            sellable?: boolean;
            sku: components["schemas"]["Sku"];
            version: number;
        };
        ItemEvent: {
            data: components["schemas"]["Item"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "item.retired" | "item.updated";
        };
        ItemUpdate: {
            low_stock_threshold?: components["schemas"]["Count"] | null;
            metadata?: components["schemas"]["Metadata"] | null;
            name?: components["schemas"]["Text"] | null;
            sellable?: boolean | null;
        };
        KeptLevel: {
            location: components["schemas"]["LocationId"];
            on_hand: number;
            sku: components["schemas"]["Sku"];
        };
        Key: {
            locations: components["schemas"]["LocationId"][];
            name: components["schemas"]["Text"];
            scopes: components["schemas"]["Scope"][];
        };
        Kit: {
            components: components["schemas"]["Component"][];
            sku: components["schemas"]["Sku"];
        };
        KitEvent: {
            data: components["schemas"]["Kit"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "kit.deleted" | "kit.updated";
        };
        KitUpdate: {
            components: components["schemas"]["Component"][];
        };
        Level: {
            available: number;
            backorder_limit: number;
            committed: number;
            expected_at?: components["schemas"]["Timestamp"] | null;
            held: number;
            in_stock: number;
            in_transit: number;
            incoming: number;
            location: components["schemas"]["LocationId"];
            on_hand: number;
            safety_stock: number;
            shortfall: number;
            unavailable: number;
        };
        Limit: {
            id: components["schemas"]["RequestId"];
            max_per_customer: number;
            since: components["schemas"]["Timestamp"];
            skus: components["schemas"]["Sku"][];
        };
        LimitEvent: {
            data: components["schemas"]["Limit"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "limit.deleted" | "limit.updated";
        };
        LimitUpdate: {
            max_per_customer?: components["schemas"]["Count"] | null;
            since?: components["schemas"]["Timestamp"] | null;
            skus?: components["schemas"]["Sku"][] | null;
        };
        Line: {
            kit?: components["schemas"]["Sku"] | null;
            location?: components["schemas"]["LocationId"] | null;
            min_quantity?: components["schemas"]["Count"] | null;
            quantity: components["schemas"]["Quantity"];
            sku: components["schemas"]["Sku"];
            unavailable?: components["schemas"]["Count"] | null;
        };
        Location: {
            auto_allocate: boolean;
            location: components["schemas"]["LocationId"];
            metadata: components["schemas"]["Metadata"];
            name?: components["schemas"]["Text"] | null;
            priority: number;
            sellable: boolean;
            version: number;
        };
        LocationDiagnosis: {
            available: number;
            location: components["schemas"]["LocationId"];
            reasons: components["schemas"]["Reason"][];
        };
        LocationEvent: {
            data: components["schemas"]["Location"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "location.updated";
        };
        LocationId: string;
        LocationList: components["schemas"]["LocationId"][];
        LocationUpdate: {
            auto_allocate?: boolean | null;
            metadata?: components["schemas"]["Metadata"] | null;
            name?: components["schemas"]["Text"] | null;
            priority?: components["schemas"]["Delta"] | null;
            sellable?: boolean | null;
        };
        Metadata: {
            [key: string]: unknown;
        };
        Movement: {
            actor?: components["schemas"]["Text"] | null;
            after: components["schemas"]["Figures"];
            at: components["schemas"]["Timestamp"];
            cause: components["schemas"]["Cause"];
            change: components["schemas"]["Figures"];
            key?: components["schemas"]["Text"] | null;
            location: components["schemas"]["LocationId"];
            occurred_at: components["schemas"]["Timestamp"];
            reason?: components["schemas"]["Text"] | null;
            ref?: components["schemas"]["RequestId"] | null;
            step?: components["schemas"]["RequestId"] | null;
            version: number;
        };
        NoFields: Record<string, never>;
        Order: {
            created_at: components["schemas"]["Timestamp"];
            customer?: components["schemas"]["Text"] | null;
            draw_from?: components["schemas"]["RequestId"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["OrderLine"][];
            metadata: components["schemas"]["Metadata"];
            open: boolean;
            reference?: components["schemas"]["Text"] | null;
            reference_conflict?: boolean;
            short?: components["schemas"]["ShortLine"][];
            version: number;
        };
        OrderChange: {
            expected_version?: number | null;
            in_stock_only?: boolean | null;
            leave?: components["schemas"]["Count"] | null;
            lines: components["schemas"]["Cart"];
            locations?: components["schemas"]["LocationList"] | null;
            reason?: components["schemas"]["Text"] | null;
        };
        OrderEvent: {
            data: components["schemas"]["Order"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "order.cancelled" | "order.changed" | "order.placed" | "order.ready" | "order.returned" | "order.shipped";
        };
        OrderLine: {
            awaiting?: number | null;
            cancelled: number;
            expected_at?: components["schemas"]["Timestamp"] | null;
            kit?: components["schemas"]["Sku"] | null;
            location: components["schemas"]["LocationId"];
            quantity: number;
            returned: number;
            shipped: number;
            sku: components["schemas"]["Sku"];
        };
        OrderRequest: {
            customer?: components["schemas"]["Text"] | null;
            draw_from?: components["schemas"]["RequestId"] | null;
            force?: boolean;
            in_stock_only?: boolean;
            leave?: components["schemas"]["Count"] | null;
            lines: components["schemas"]["Cart"];
            locations?: components["schemas"]["LocationList"] | null;
            metadata?: components["schemas"]["Metadata"];
            placed_at?: components["schemas"]["Timestamp"] | null;
            reference?: components["schemas"]["Text"] | null;
            shipped?: boolean;
            shipped_at?: components["schemas"]["Timestamp"] | null;
        };
        Page_Adjustment: {
            data: components["schemas"]["Adjustment"][];
            next: string | null;
        };
        Page_Drop: {
            data: components["schemas"]["Drop"][];
            next: string | null;
        };
        Page_Entry: {
            data: components["schemas"]["Entry"][];
            next: string | null;
        };
        Page_ImportSummary: {
            data: components["schemas"]["ImportSummary"][];
            next: string | null;
        };
        Page_Inbound: {
            data: components["schemas"]["Inbound"][];
            next: string | null;
        };
        Page_Item: {
            data: components["schemas"]["Item"][];
            next: string | null;
        };
        Page_Kit: {
            data: components["schemas"]["Kit"][];
            next: string | null;
        };
        Page_Limit: {
            data: components["schemas"]["Limit"][];
            next: string | null;
        };
        Page_Location: {
            data: components["schemas"]["Location"][];
            next: string | null;
        };
        Page_Movement: {
            data: components["schemas"]["Movement"][];
            next: string | null;
        };
        Page_Order: {
            data: components["schemas"]["Order"][];
            next: string | null;
        };
        Page_Reservation: {
            data: components["schemas"]["Reservation"][];
            next: string | null;
        };
        Page_SkuMovement: {
            data: components["schemas"]["SkuMovement"][];
            next: string | null;
        };
        Page_Stock: {
            data: components["schemas"]["Stock"][];
            next: string | null;
        };
        Page_Webhook: {
            data: components["schemas"]["Webhook"][];
            next: string | null;
        };
        Page_WebhookAttempt: {
            data: components["schemas"]["WebhookAttempt"][];
            next: string | null;
        };
        PolicyUpdate: {
            backorder_limit?: components["schemas"]["Count"] | null;
            safety_stock?: components["schemas"]["Count"] | null;
        };
        Portion: {
            all?: boolean;
            lines?: components["schemas"]["Cart"] | null;
            reason?: components["schemas"]["Text"] | null;
            restock?: boolean | null;
            returned_at?: components["schemas"]["Timestamp"] | null;
            shipped_at?: components["schemas"]["Timestamp"] | null;
        };
        Problem: {
            code: ("invalid_request" | "unauthorized" | "forbidden" | "not_found" | "method_not_allowed" | "request_timeout" | "insufficient_stock" | "customer_limit" | "hold_expired" | "already_cancelled" | "already_confirmed" | "stale_count" | "stale_version" | "exceeds_order" | "not_for_sale" | "exceeds_inbound" | "not_reversible" | "in_use" | "drop_only" | "drop_closed" | "drop_full" | "already_entered" | "already_granted" | "needs_decision" | "cursor_expired" | "too_large" | "request_id_conflict" | "unknown_sku" | "unknown_location" | "rate_limited" | "internal_error" | "unavailable" | "outcome_unknown") | string;
            detail: string;
            drop?: components["schemas"]["RequestId"] | null;
            entry?: components["schemas"]["RequestId"] | null;
            errors?: components["schemas"]["RowError"][] | null;
            field?: string | null;
            headers?: string[] | null;
            lines?: components["schemas"]["Shortage"][] | null;
            more_errors?: number | null;
            scopes?: components["schemas"]["Scope"][] | null;
            sheets?: string[] | null;
            skus?: components["schemas"]["Sku"][] | null;
            status: number;
            title: string;
            type: string;
            warnings?: components["schemas"]["Warning"][] | null;
        };
        Quantity: number;
        Readiness: {
            breaker: string;
            postgres: string;
            ready: boolean;
            redis: string;
            warnings: string[];
        };
        Reason: {
            code: components["schemas"]["ReasonCode"];
            drop?: components["schemas"]["RequestId"] | null;
            sku: components["schemas"]["Sku"];
            units?: number | null;
        };
        ReasonCode: "not_for_sale" | "drop_only" | "customer_limit" | "scarcest_component" | "location_not_for_sale" | "by_name_only" | "nothing_on_hand" | "unavailable" | "held" | "committed" | "safety_stock" | "shortfall" | "owed_elsewhere" | "presale" | "backorder" | "not_presold" | "late";
        Replay: {
            after?: string | null;
        };
        RequestId: string;
        Reservation: {
            created_at?: components["schemas"]["Timestamp"] | null;
            customer?: components["schemas"]["Text"] | null;
            draw_from?: components["schemas"]["RequestId"] | null;
            ended_at?: components["schemas"]["Timestamp"] | null;
            expires_at?: components["schemas"]["Timestamp"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["HeldLine"][];
            metadata: components["schemas"]["Metadata"];
            refusal?: {
                code: ("invalid_request" | "unauthorized" | "forbidden" | "not_found" | "method_not_allowed" | "request_timeout" | "insufficient_stock" | "customer_limit" | "hold_expired" | "already_cancelled" | "already_confirmed" | "stale_count" | "stale_version" | "exceeds_order" | "not_for_sale" | "exceeds_inbound" | "not_reversible" | "in_use" | "drop_only" | "drop_closed" | "drop_full" | "already_entered" | "already_granted" | "needs_decision" | "cursor_expired" | "too_large" | "request_id_conflict" | "unknown_sku" | "unknown_location" | "rate_limited" | "internal_error" | "unavailable" | "outcome_unknown") | string;
                lines?: components["schemas"]["Shortage"][];
            } & {
                [key: string]: unknown;
            };
            short?: components["schemas"]["ShortLine"][];
            state: components["schemas"]["State"];
            version: number;
        };
        ReservationEvent: {
            data: components["schemas"]["Reservation"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "reservation.cancelled" | "reservation.changed" | "reservation.expired" | "reservation.held" | "reservation.voided";
        };
        ReversalRequest: {
            reason?: components["schemas"]["Text"] | null;
        };
        Reversed_Adjustment: {
            actor?: components["schemas"]["Text"] | null;
            created_at: components["schemas"]["Timestamp"];
            id: components["schemas"]["RequestId"];
            key?: components["schemas"]["Text"] | null;
            lines: components["schemas"]["AdjustedLevel"][];
            reason?: components["schemas"]["Text"] | null;
            reversed_at?: components["schemas"]["Timestamp"] | null;
        } & {
            changes: components["schemas"]["ChangedLevel"][];
            dry_run?: boolean;
            kept: components["schemas"]["KeptLevel"][];
            reversed_at: components["schemas"]["Timestamp"];
        };
        Reversed_ImportId: {
            id: components["schemas"]["RequestId"];
        } & {
            changes: components["schemas"]["ChangedLevel"][];
            dry_run?: boolean;
            kept: components["schemas"]["KeptLevel"][];
            reversed_at: components["schemas"]["Timestamp"];
        };
        Reversed_Inbound: {
            created_at: components["schemas"]["Timestamp"];
            expected_at?: components["schemas"]["Timestamp"] | null;
            from?: components["schemas"]["LocationId"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["InboundLine"][];
            location: components["schemas"]["LocationId"];
            metadata: components["schemas"]["Metadata"];
            open: boolean;
            presell: boolean;
            reference?: components["schemas"]["Text"] | null;
            version: number;
        } & {
            changes: components["schemas"]["ChangedLevel"][];
            dry_run?: boolean;
            kept: components["schemas"]["KeptLevel"][];
            reversed_at: components["schemas"]["Timestamp"];
        };
        Reversed_Order: {
            created_at: components["schemas"]["Timestamp"];
            customer?: components["schemas"]["Text"] | null;
            draw_from?: components["schemas"]["RequestId"] | null;
            id: components["schemas"]["RequestId"];
            lines: components["schemas"]["OrderLine"][];
            metadata: components["schemas"]["Metadata"];
            open: boolean;
            reference?: components["schemas"]["Text"] | null;
            reference_conflict?: boolean;
            short?: components["schemas"]["ShortLine"][];
            version: number;
        } & {
            changes: components["schemas"]["ChangedLevel"][];
            dry_run?: boolean;
            kept: components["schemas"]["KeptLevel"][];
            reversed_at: components["schemas"]["Timestamp"];
        };
        RowError: {
            cell?: string | null;
            fix?: string | null;
            kind: components["schemas"]["RowFault"];
            message: string;
            row: number;
            sku?: components["schemas"]["Sku"] | null;
        };
        RowFault: "bad_file" | "bad_header" | "short_row" | "malformed_row" | "bad_sku" | "damaged_sku" | "unknown_sku" | "unknown_location" | "forbidden_location" | "bad_count" | "negative_count" | "disagreeing_repeat" | "stale_count";
        Scope: "read" | "reserve" | "sell" | "orders" | "stock" | "admin";
        ShortLine: {
            granted: number;
            location?: components["schemas"]["LocationId"] | null;
            requested: number;
            sku: components["schemas"]["Sku"];
        };
        Shortage: {
            available: number;
            location?: components["schemas"]["LocationId"] | null;
            requested: number;
            sku: components["schemas"]["Sku"];
        };
        Skipped: {
            kind: string;
            reason: string;
            row: number;
        };
        Sku: string;
        SkuMovement: components["schemas"]["Movement"] & {
            sku: components["schemas"]["Sku"];
        };
        State: "pending" | "held" | "confirmed" | "cancelled" | "expired" | "refused";
        Status: components["schemas"]["Readiness"] & {
            consumers: components["schemas"]["ConsumerLag"][];
            drift_repaired: number;
            failing_webhooks: components["schemas"]["RequestId"][];
            overdue_holds?: number | null;
        };
        Stock: {
            available: number;
            committed: number;
            expected_at?: components["schemas"]["Timestamp"] | null;
            held: number;
            in_stock: number;
            in_transit: number;
            incoming: number;
            locations: components["schemas"]["Level"][];
            on_hand: number;
            shortfall: number;
            sku: components["schemas"]["Sku"];
            unavailable: number;
            version: number;
        };
        StockEvent: {
            data: components["schemas"]["Stock"];
            datacontenttype: string;
            id: string;
            ledger: string;
            source: string;
            specversion: string;
            subject: string;
            time: components["schemas"]["Timestamp"];
            traceparent?: string | null;
            tracestate?: string | null;
            type: "stock.back" | "stock.changed" | "stock.low" | "stock.shortfall" | "stock.sold_out";
        };
        StockState: "low" | "out" | "shortfall";
        Text: string;
        Timestamp: string;
        Ttl: number;
        TurnTtl: number;
        Warning: {
            blocks: boolean;
            code: string;
            columns: string[];
            examples: components["schemas"]["WarningExample"][];
            fixes: components["schemas"]["WarningFix"][];
            message: string;
            rows: number;
        };
        WarningExample: {
            found?: string | null;
            location: components["schemas"]["LocationId"];
            row: number | null;
            sku: components["schemas"]["Sku"];
        };
        WarningFix: {
            parameter: string;
            value: string;
        };
        Webhook: {
            created_at: components["schemas"]["Timestamp"];
            disabled_reason?: string | null;
            enabled: boolean;
            failing_since?: components["schemas"]["Timestamp"] | null;
            format: components["schemas"]["WebhookFormat"];
            id: components["schemas"]["RequestId"];
            lag: number;
            missed: number;
            secret?: string | null;
            types: components["schemas"]["EventType"][];
            url: string;
        };
        WebhookAttempt: {
            at: components["schemas"]["Timestamp"];
            duration_ms: number;
            error?: string | null;
            event: string;
            number: number;
            status?: number | null;
            succeeded: boolean;
            type: components["schemas"]["EventType"];
        };
        WebhookFormat: "json" | "cloudevents";
        WebhookUpdate: {
            enabled?: boolean | null;
            format?: components["schemas"]["WebhookFormat"] | null;
            types?: components["schemas"]["EventType"][] | null;
            url?: string | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    healthz: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/plain": string;
                };
            };
        };
    };
    readyz: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Readiness"];
                };
            };
        };
    };
    list_adjustments: {
        parameters: {
            query?: {
                from?: components["schemas"]["Timestamp"];
                to?: components["schemas"]["Timestamp"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Adjustment"];
                };
            };
        };
    };
    get_adjustment: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Adjustment"];
                };
            };
        };
    };
    adjust: {
        parameters: {
            query?: {
                dry_run?: boolean;
            };
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["AdjustmentRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AdjustmentPreview"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Adjustment"];
                };
            };
        };
    };
    get_adjustment_reversal: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Adjustment"];
                };
            };
        };
    };
    reverse_adjustment: {
        parameters: {
            query?: {
                dry_run?: boolean;
            };
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReversalRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Adjustment"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Adjustment"];
                };
            };
        };
    };
    get_availability: {
        parameters: {
            query: {
                sku: components["schemas"]["Sku"][];
                location?: components["schemas"]["LocationId"][];
                leave?: components["schemas"]["Count"];
                detail?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Availabilities"];
                };
            };
        };
    };
    diagnose: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Diagnosis"];
                };
            };
        };
    };
    list_drops: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Drop"];
                };
            };
        };
    };
    get_drop: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Drop"];
                };
            };
        };
    };
    set_drop: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["DropUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Drop"];
                };
            };
        };
    };
    delete_drop: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Drop"];
                };
            };
        };
    };
    list_entries: {
        parameters: {
            query?: {
                sku?: components["schemas"]["Sku"];
                state?: components["schemas"]["EntryState"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Entry"];
                };
            };
        };
    };
    get_entry: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                entry_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Entry"];
                };
            };
        };
    };
    enter: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                entry_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["EntryRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Entry"];
                };
            };
        };
    };
    withdraw: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                entry_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Entry"];
                };
            };
        };
    };
    list_events: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
                wait?: number;
                type?: components["schemas"]["EventType"][];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["EventPage"];
                };
            };
        };
    };
    export_movements: {
        parameters: {
            query?: {
                from?: components["schemas"]["Timestamp"];
                to?: components["schemas"]["Timestamp"];
                by?: components["schemas"]["By"];
                key?: components["schemas"]["Text"];
                sku?: components["schemas"]["Sku"];
                location?: components["schemas"]["LocationId"];
                cause?: components["schemas"]["Cause"];
                ref?: components["schemas"]["RequestId"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/csv": string;
                };
            };
        };
    };
    export_stock: {
        parameters: {
            query?: {
                as_of?: components["schemas"]["Timestamp"];
                by?: components["schemas"]["By"];
                detail?: boolean;
                prefix?: string;
                q?: string;
                location?: components["schemas"]["LocationId"];
                state?: components["schemas"]["StockState"];
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "text/csv": string;
                };
            };
        };
    };
    list_imports: {
        parameters: {
            query?: {
                from?: components["schemas"]["Timestamp"];
                to?: components["schemas"]["Timestamp"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_ImportSummary"];
                };
            };
        };
    };
    get_import: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Import"];
                };
            };
        };
    };
    import_stock: {
        parameters: {
            query?: {
                dry_run?: boolean;
                as_of?: string;
                sku_column?: string;
                count_column?: string;
                location_column?: string;
                location?: components["schemas"]["Text"];
                location_columns?: boolean;
                bad_rows?: "refuse" | "skip";
                negative?: "refuse" | "zero";
                mode?: "set" | "replace";
                short_rows?: "refuse" | "pad";
                create?: boolean;
                unavailable_column?: string;
                counts?: "gross" | "net";
                repeats?: "refuse" | "sum";
                decimal?: "." | ",";
                sheet?: string;
                hidden?: "refuse" | "skip";
                accept?: string;
            };
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/octet-stream": string;
                "text/csv": string;
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Import"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Import"];
                };
            };
        };
    };
    get_import_progress: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["ImportProgress"];
                };
            };
        };
    };
    get_import_reversal: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_ImportId"];
                };
            };
        };
    };
    reverse_import: {
        parameters: {
            query?: {
                dry_run?: boolean;
            };
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReversalRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_ImportId"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_ImportId"];
                };
            };
        };
    };
    list_inbounds: {
        parameters: {
            query?: {
                sku?: components["schemas"]["Sku"];
                location?: components["schemas"]["LocationId"];
                open?: boolean;
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Inbound"];
                };
            };
        };
    };
    get_inbound: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Inbound"];
                };
            };
        };
    };
    create_inbound: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["InboundRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Inbound"];
                };
            };
        };
    };
    get_inbound_change: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Inbound"];
                };
            };
        };
    };
    change_inbound: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["InboundChange"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Inbound"];
                };
            };
        };
    };
    get_receipt: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                receipt_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Booked_Inbound"];
                };
            };
        };
    };
    receive: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                receipt_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Arrival"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Inbound"];
                };
            };
        };
    };
    get_receipt_reversal: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                receipt_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Inbound"];
                };
            };
        };
    };
    reverse_receipt: {
        parameters: {
            query?: {
                dry_run?: boolean;
            };
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                receipt_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReversalRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Inbound"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Inbound"];
                };
            };
        };
    };
    list_items: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Item"];
                };
            };
        };
    };
    get_item: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    "Earmark-Cache"?: string;
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Item"];
                };
            };
        };
    };
    set_item: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ItemUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Item"];
                };
            };
        };
    };
    retire_item: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
        };
    };
    get_key: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Key"];
                };
            };
        };
    };
    list_kits: {
        parameters: {
            query?: {
                q?: components["schemas"]["Text"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Kit"];
                };
            };
        };
    };
    get_kit: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Kit"];
                };
            };
        };
    };
    set_kit: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["KitUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Kit"];
                };
            };
        };
    };
    delete_kit: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Kit"];
                };
            };
        };
    };
    list_limits: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Limit"];
                };
            };
        };
    };
    get_limit: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Limit"];
                };
            };
        };
    };
    set_limit: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["LimitUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Limit"];
                };
            };
        };
    };
    delete_limit: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Limit"];
                };
            };
        };
    };
    list_locations: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Location"];
                };
            };
        };
    };
    get_location: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                location: components["schemas"]["LocationId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Location"];
                };
            };
        };
    };
    set_location: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                location: components["schemas"]["LocationId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["LocationUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Location"];
                };
            };
        };
    };
    list_all_movements: {
        parameters: {
            query?: {
                from?: components["schemas"]["Timestamp"];
                to?: components["schemas"]["Timestamp"];
                by?: components["schemas"]["By"];
                key?: components["schemas"]["Text"];
                sku?: components["schemas"]["Sku"];
                location?: components["schemas"]["LocationId"];
                cause?: components["schemas"]["Cause"];
                ref?: components["schemas"]["RequestId"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_SkuMovement"];
                };
            };
        };
    };
    list_orders: {
        parameters: {
            query?: {
                sku?: components["schemas"]["Sku"];
                customer?: components["schemas"]["Text"];
                reference?: components["schemas"]["Text"];
                open?: boolean;
                awaiting?: boolean;
                location?: components["schemas"]["LocationId"];
                from?: components["schemas"]["Timestamp"];
                to?: components["schemas"]["Timestamp"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Order"];
                };
            };
        };
    };
    get_order: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    place_order: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["OrderRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_cancellation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Booked_Order"];
                };
            };
        };
    };
    cancel_units: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Portion"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_order_change: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    change_order: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["OrderChange"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_return: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Booked_Order"];
                };
            };
        };
    };
    take_back: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Portion"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_return_reversal: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Order"];
                };
            };
        };
    };
    reverse_return: {
        parameters: {
            query?: {
                dry_run?: boolean;
            };
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReversalRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Order"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Order"];
                };
            };
        };
    };
    get_shipment: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Booked_Order"];
                };
            };
        };
    };
    ship: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Portion"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_shipment_reversal: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Order"];
                };
            };
        };
    };
    reverse_shipment: {
        parameters: {
            query?: {
                dry_run?: boolean;
            };
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                step_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["ReversalRequest"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Order"];
                };
            };
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reversed_Order"];
                };
            };
        };
    };
    list_reservations: {
        parameters: {
            query?: {
                sku?: components["schemas"]["Sku"];
                customer?: components["schemas"]["Text"];
                state?: components["schemas"]["State"];
                from?: components["schemas"]["Timestamp"];
                to?: components["schemas"]["Timestamp"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Reservation"];
                };
            };
        };
    };
    reserve_with_key: {
        parameters: {
            query?: never;
            header: {
                "Idempotency-Key": string;
                Prefer?: string;
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["HoldRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    get_reservation: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    reserve: {
        parameters: {
            query?: never;
            header?: {
                Prefer?: string;
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": components["schemas"]["HoldRequest"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
            202: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    cancel: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["NoFields"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    get_change: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    change_hold: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
                change_id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["HoldChange"];
            };
        };
        responses: {
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Reservation"];
                };
            };
        };
    };
    confirm: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Confirmation"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Order"];
                };
            };
        };
    };
    get_status: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Status"];
                };
            };
        };
    };
    list_stock: {
        parameters: {
            query?: {
                prefix?: string;
                q?: string;
                location?: components["schemas"]["LocationId"];
                state?: components["schemas"]["StockState"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Stock"];
                };
            };
        };
    };
    get_stock: {
        parameters: {
            query?: {
                as_of?: components["schemas"]["Timestamp"];
                by?: components["schemas"]["By"];
            };
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stock"];
                };
            };
        };
    };
    set_policy: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                sku: components["schemas"]["Sku"];
                location: components["schemas"]["LocationId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["PolicyUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stock"];
                };
            };
        };
    };
    list_movements: {
        parameters: {
            query?: {
                ref?: components["schemas"]["RequestId"];
                key?: components["schemas"]["Text"];
                after?: string;
                limit?: number;
            };
            header?: never;
            path: {
                sku: components["schemas"]["Sku"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Movement"];
                };
            };
        };
    };
    list_webhooks: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_Webhook"];
                };
            };
        };
    };
    get_webhook: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
    set_webhook: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["WebhookUpdate"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
    delete_webhook: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
    list_attempts: {
        parameters: {
            query?: {
                after?: string;
                limit?: number;
            };
            header?: never;
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Page_WebhookAttempt"];
                };
            };
        };
    };
    replay_webhook: {
        parameters: {
            query?: never;
            header?: {
                "Earmark-Actor"?: components["schemas"]["Text"];
            };
            path: {
                id: components["schemas"]["RequestId"];
            };
            cookie?: never;
        };
        requestBody?: {
            content: {
                "application/json": components["schemas"]["Replay"];
            };
        };
        responses: {
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Webhook"];
                };
            };
        };
    };
}
