//! What files call their columns, and what those mean. A header is written as `vocabulary::letters` gives it.

use super::vocabulary::Names;

/// What a platform calls the columns that an import needs.
pub struct Layout {
    pub sku: Names,
    /// These serve only when no column says "on hand".
    pub quantity: Names,
}

/// In the order in which they are tried.
pub const LAYOUTS: [Layout; 4] = [
    // Earmark, Shopify's inventory, Magento and WooCommerce.
    Layout { sku: &["sku"], quantity: &["quantity", "qty", "stock", "count"] },
    // Shopify's products, by their older and their newer headers.
    Layout { sku: &["variantsku"], quantity: &["variantinventoryqty"] },
    Layout { sku: &["sku"], quantity: &["inventoryquantity"] },
    // Amazon's listings.
    Layout { sku: &["sellersku"], quantity: &["quantity"] },
];

pub const LOCATION: Names = &["location", "sourcecode", "warehouse"];
pub const ON_HAND: Names = &["onhand", "onhandcurrent"];
/// Shopify's column for the person who counts. Where it is blank, the current figure stands.
pub const RECOUNT: Names = &["onhandnew"];
pub const UNAVAILABLE: Names = &["unavailable", "unavailablenoteditable"];
pub const COMMITTED: Names = &["committed", "committednoteditable"];
pub const NAME: Names = &["name", "productname", "itemname", "title", "description", "product", "bezeichnung"];
pub const UNIT_OF_MEASURE: Names = &["uom", "unit", "unitofmeasure", "packsize", "einheit"];
/// Earmark's own detailed export has all these. What it calls committed are orders that Earmark knows.
pub const OWN_EXPORT: Names = &["held", "safetystock"];
/// Beside this, a `status` of 0 is out of stock.
pub const MAGENTO: Names = &["sourcecode"];
/// A 0 or a no here keeps a product off sale whatever its quantity. The first is Magento's.
pub const IN_STOCK: Names = &["isinstock", "sellable", "saleable", "issellable"];

/// A count from which open orders are already taken.
pub struct Net {
    pub count: Names,
    /// Any of these tells the platform's file from others with that header. None is needed if there are none.
    pub beside: Names,
}

pub const NET: [Net; 4] = [
    // Shopify takes an order from what is available when it is placed.
    Net { count: &["available", "availablenoteditable"], beside: &[] },
    Net { count: &["variantinventoryqty", "inventoryquantity"], beside: &[] },
    // WooCommerce takes it when it is paid or put on hold.
    Net { count: &["stock"], beside: WOOCOMMERCE_PRODUCTS },
    // Amazon lists what is still on offer.
    Net { count: &["quantity"], beside: &["sellersku", "asin"] },
];
/// Any of these tells WooCommerce's export.
pub const WOOCOMMERCE_PRODUCTS: Names =
    &["instock", "regularprice", "backordersallowed", "lowstockamount", "published"];
/// WooCommerce's export of just these two, which only their spelling tells from anyone else's.
pub const WOOCOMMERCE: [&str; 2] = ["SKU", "Stock"];
/// Shopify's inventory has all these. With a column for each location, it gives what is available.
pub const SHOPIFY_INVENTORY: Names = &["handle", "option1value"];

/// A column that says whether a row's stock is tracked.
pub struct Tracker {
    pub header: Names,
    /// The cells that say no, in the same form as a header.
    pub off: Names,
}

pub const TRACKERS: [Tracker; 2] = [
    // Shopify names the service that tracks it.
    Tracker { header: &["variantinventorytracker", "inventorytracker"], off: &[""] },
    Tracker {
        header: &["tracked", "trackinventory", "trackquantity", "trackstock", "inventorytracking"],
        off: &["false", "no", "n", "0", "none", "nottracked"],
    },
];
