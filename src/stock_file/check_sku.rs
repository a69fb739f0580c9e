//! Whether a row's SKU can be counted. One that does not exist yet must not look like a spreadsheet's work.

use super::{
    Catalogue, Fault, RowError, Sheet,
    locations::Locations,
    quoted,
    sheet::{Row, Spelling},
    spreadsheet,
};
use crate::domain::Sku;

impl Sheet {
    /// `padded` is a SKU that is this one with zeros before it, and is not in the file.
    pub(super) fn check_sku(
        &self,
        row: &Row,
        catalogue: &Catalogue,
        locations: &Locations,
        padded: Option<&Sku>,
    ) -> Result<(), RowError> {
        let text = row.sku.as_str();
        let error = |kind, message| Err(RowError::new(row.row, kind, message).at(text));
        if catalogue.kits.contains(&row.sku) {
            return error(Fault::BadSku, format!("{} is a kit, whose stock is that of its components", quoted(text)));
        } else if !catalogue.new.contains(&row.sku) {
            return Ok(());
        } else if let Spelling::Formatted(stored) = &row.spelling {
            let (shown, fix) = (quoted(text), "format the column as text, and enter the SKU as it is meant");
            let message = format!("the SKU {shown} is unknown, and its cell holds the number {stored}; {fix}");
            return error(Fault::DamagedSku, message).map_err(RowError::with_own_advice);
        }
        let is_verbatim = row.spelling == Spelling::Verbatim;
        if let Some(unseen) = spreadsheet::unseen_character(text).filter(|_| !is_verbatim && !self.is_export_in_order) {
            let message = format!("the SKU {} is unknown, and has {unseen}; remove that", quoted(text));
            return error(Fault::DamagedSku, message).map_err(RowError::with_own_advice);
        }
        if !is_verbatim && !self.is_laid_out_as_export && locations.is_name(text) {
            let fix = "give each row its location in a column, or create the SKU first";
            return error(
                Fault::BadHeader,
                format!("the SKU {} is unknown, and names a location; {fix}", quoted(text)),
            );
        }
        // A spreadsheet would turn `MAR-01` into a date, but writes that date as `Mar-01`.
        let is_in_capitals = text.starts_with(char::is_uppercase) && !text.contains(char::is_lowercase);
        let artefact = spreadsheet::artefact(text).filter(|it| *it != spreadsheet::DATE || !is_in_capitals);
        let (kind, looks_like) = match (artefact, padded.filter(|_| spreadsheet::digits(text))) {
            (Some(spreadsheet::TOTAL), _) if !is_verbatim => (Fault::BadSku, spreadsheet::TOTAL.into()),
            (Some(artefact), _) if !is_verbatim => (Fault::DamagedSku, artefact.into()),
            (None, Some(padded)) if !is_verbatim => {
                (Fault::DamagedSku, format!("{} after a spreadsheet has dropped its zeros", quoted(padded.as_str())))
            }
            _ if text == "0" && row.as_written == 0 && !is_verbatim && !self.is_laid_out_as_export => {
                (Fault::BadSku, "what a formula shows for an empty cell".into())
            }
            _ if self.options.creates() => return Ok(()),
            _ => return error(Fault::UnknownSku, format!("there is no SKU {}, and create is false", quoted(text))),
        };
        let fix = format!("correct or remove the row, or write '{text} to create it");
        error(kind, format!("the SKU {} is unknown and looks like {looks_like}; {fix}", quoted(text)))
    }
}
