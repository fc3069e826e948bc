package providerbill

import (
	"regexp"
	"strings"

	"github.com/reconctl/reconctl/reconcile"
)

// PayPal translates both its headers and its values.

func names(list string) []string { return strings.Split(list, "|") }

var paypalNames = struct {
	date, clock, zone, kind, status, currency, gross, fee, net, balance, impact, id, reference, invoice, custom, party []string
}{
	date:      names("Date|Datum|Fecha|Data"),
	clock:     names("Time|Uhrzeit|Zeit|Heure|Hora|Ora|Orario"),
	zone:      names("TimeZone|Zeitzone|Fuseau horaire|Zona horaria|Fuso orario"),
	kind:      names("Type|Typ|Art|Tipo|Description|Beschreibung|Descripción|Descrizione"),
	status:    names("Status|État|Etat|Statut|Estado|Stato"),
	currency:  names("Currency|Währung|Devise|Divisa|Moneda|Valuta"),
	gross:     names("Gross|Brutto|Avant commission|Brut|Bruto|Lordo"),
	fee:       names("Fee|Gebühr|Entgelt|Commission|Frais|Comisión|Tarifa|Tariffa"),
	net:       names("Net|Netto|Neto"),
	balance:   names("Balance|Guthaben|Solde|Saldo"),
	impact:    names("Balance Impact|Auswirkung auf Guthaben|Impact sur le solde|Repercusiones en el saldo|Impacto en el saldo|Impatto sul saldo"),
	id:        names("Transaction ID|Transaktionscode|Numéro de transaction|Id. de transacción|Codice transazione"),
	reference: names("Reference Txn ID|Zugehöriger Transaktionscode|Txn-Referenzkennung|Numéro de la transaction de référence|Id. de referencia de trans.|Id. de transacción de referencia|Codice transazione di riferimento"),
	invoice:   names("Invoice Number|Invoice ID|Rechnungsnummer|Numéro de facture|Identifiant de facture|Id. de factura|Número de factura|N° ordine commerciante|Numero fattura"),
	custom:    names("Custom Number|Zollnummer|Numéro de client|Número personalizado|Numero personalizzato"),
	party:     names("Name|Nom|Nombre|Nome"),
}

func words(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?i)` + pattern) }

var (
	paypalItem = words(`^(shopping cart item|invoice item|warenkorbartikel|artikel im warenkorb|objet du panier|artículo del carro|oggetto del carrello)`)
	// paypalPromise is a row that only announces money.
	paypalPromise = words(`authori[sz]ation|autorisierung|autorisation|autorización|autorizzazione|^(order|bestellung|commande|pedido|ordine)$|^(invoice|request) (sent|received)`)
	paypalMemo    = words(`^(memo|mémo|nota|promemoria|vermerk)`)
	paypalPending = words(`^(pending|uncleared|ausstehend|offen|en attente|pendiente|in sospeso)$`)
	paypalFailed  = words(`^(denied|cancell?ed|voided|expired|failed|abgelehnt|storniert|refusé|annulé|denegado|cancelado|rifiutat|annullat)`)
)

// paypalKinds is tried in order. A sale is known by its whole name, so that no other type can pass for one.
var paypalKinds = []struct {
	words *regexp.Regexp
	kind  reconcile.MovementKind
}{
	{words(`\bfees?\b|gebühr|entgelt|\bfrais\b|commission|comisión|tariff?a`), reconcile.MovementCharge},
	{words(`\bhold\b|reserv|réserve|riserva|\brelease|einbehalt|freigabe|retenue|suspension|déblocage|retención|liberación|blocco|trattenut|rilascio`), reconcile.MovementHold},
	{words(`conversi[oó]n|umrechnung`), reconcile.MovementConversion},
	{words(`chargeback|^payment reversal|rückbuchung$|^rückbuchung (einer|der) zahlung|rétrofacturation|rejet de débit|contracargo|storno (del |di )?pagamento`), reconcile.MovementChargeback},
	{words(`refund|rückzahlung|erstattung|remboursement|reembolso|rimborso`), reconcile.MovementRefund},
	{words(`^((express checkout|website|general|mobile|subscription|recurring|donation|ebay( auction)?|direct credit card|virtual terminal|paypal (here|checkout)|` +
		`shopping cart|web accept|invoice|qr code|pre-?approved payment bill user) )?payment( received)?$|` +
		`^((paypal )?express-|website-|allgemeine |mobile |handy|abonnement|spenden|ebay-auktions)?zahlung( erhalten| im einzugsverfahren mit zahlungsrechnung)?$|` +
		`^paiement( (express checkout|standard|sur site marchand|mobile|par mobile|reçu|de don|d.abonnement|préapprouvé.*))?$|` +
		`^pago( (estándar|exprés|general|recibido|móvil|(en|de) sitio web|de suscripción|con pago exprés))?$|` +
		`^pagamento( (express checkout|generico|su sito web|ricevuto|da cellulare|abbonamento))?$`), reconcile.MovementPayment},
	{words(`\bcard\b|\batm\b|karte|carte|tarjeta|carta|deposit|gutschrift|einzahlung|mass pay|bonus`), reconcile.MovementOther},
	{words(`withdraw|auto-?sweep|abbuchung|retrait|^virement (standard|bancaire|vers)|retirada|retiro|prelievo`), reconcile.MovementPayout},
}

func paypalKind(word string) reconcile.MovementKind {
	for _, known := range paypalKinds {
		if known.words.MatchString(word) {
			return known.kind
		}
	}
	return 0
}
