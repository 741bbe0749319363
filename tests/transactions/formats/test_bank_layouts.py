"""Exports in the layouts of many banks. Each holds the same two transactions: 1,234.50 in, then 20.00 out."""

import pytest

from tests.transactions.formats.statements import dated_amounts, read_text

LAYOUTS = {
    "no header, newest first": '15/01/2026,"-20.00","CAFE","+1314.50"\n14/01/2026,"+1234.50","ACME","+1334.50"',
    "no header, debit and credit": "01/14/2026,ACME,,1234.50,1334.50\n01/15/2026,CAFE,20.00,,1314.50",
    "no header, credit first": "14/01/2026,ACME,1234.50,,1334.50\n15/01/2026,CAFE,,20.00,1314.50",
    "no header, filler columns": '"01/14/2026","1234.50","*","","ACME"\n"01/15/2026","-20.00","*","1043","CAFE"',
    "no header, compact dates": "123456789\tEUR\t20260114\t100,00\t1334,50\t20260114\t1234,50\tACME\n"
    "123456789\tEUR\t20260115\t1334,50\t1314,50\t20260115\t-20,00\tCAFE",
    "no header, marks": "NL01BANK0123456789,EUR,20260114,C,1234.50,ACME\nNL01BANK0123456789,EUR,20260115,D,20.00,CAFE",
    "no header, timestamps": "14.01.2026;ACME;14.01.2026;1.234,50;EUR;13.01.2026 09:30:12:123;\n"
    "15.01.2026;CAFE;15.01.2026;-20,00;EUR;15.01.2026 10:00:00:001;",
    "paid in and out": "Date,Transaction type,Description,Paid out,Paid in,Balance\n"
    "14 Jan 2026,Bank credit,ACME,,£1234.50,£1334.50\n15 Jan 2026,Visa purchase,CAFE,£20.00,,£1314.50",
    "value column": "\nDate, Type, Description, Value, Balance, Account Name, Account Number\n\n"
    '14/01/2026,BAC,"\'ACME",1234.50,1334.50,"\'J SMITH","\'600000-1234",\n'
    '15/01/2026,POS,"\'CAFE",-20.00,1314.50,"\'J SMITH","\'600000-1234",',
    "summary above": 'Description,,Summary Amt.\nBeginning balance as of 01/13/2026,,"100.00"\n'
    'Total credits,,"1,234.50"\nTotal debits,,"-20.00"\nEnding balance as of 01/15/2026,,"1,314.50"\n\n'
    'Date,Description,Amount,Running Bal.\n01/13/2026,Beginning balance as of 01/13/2026,,"100.00"\n'
    '01/14/2026,"ACME","1,234.50","1,334.50"\n01/15/2026,"CAFE","-20.00","1,314.50"',
    "type gives direction": "Date,Description,Original Description,Amount,Transaction Type,Category,Account Name\n"
    "1/14/2026,ACME,ACME PTY,1234.50,credit,Income,Main\n1/15/2026,CAFE,CAFE 1,20.00,debit,Food,Main",
    "inflow and outflow": "Account,Flag,Date,Payee,Memo,Outflow,Inflow\n"
    "Main,,14/01/2026,ACME,,$0.00,$1234.50\nMain,,15/01/2026,CAFE,,$20.00,$0.00",
    "fees apart": "Type,Product,Started Date,Completed Date,Description,Amount,Fee,Currency,State,Balance\n"
    "TOPUP,Current,2026-01-14 23:59:01,2026-01-15 08:00:00,ACME,1234.50,0.00,GBP,COMPLETED,1334.50\n"
    "CARD_PAYMENT,Current,2026-01-15 09:00:00,,SHOP,-5.00,0.00,GBP,REVERTED,\n"
    "CARD_PAYMENT,Current,2026-01-15 10:00:00,2026-01-16 08:00:00,CAFE,-19.50,0.50,GBP,COMPLETED,1314.50",
    "gross, fee and net": "Date,Time,Time Zone,Name,Type,Status,Currency,Gross,Fee,Net,Balance\n"
    '14/01/2026,10:00:00,AEDT,ACME,Payment,Completed,AUD,"1,240.00",-5.50,"1,234.50","1,334.50"\n'
    '15/01/2026,11:00:00,AEDT,CAFE,Payment,Completed,AUD,-20.00,0.00,-20.00,"1,314.50"',
    "local amount too": "id,created,amount,currency,local_amount,local_currency,category,description\n"
    "tx_1,2026-01-14 23:30:00 +0000,1234.50,GBP,1234.50,GBP,general,ACME\n"
    "tx_2,2026-01-15 00:10:00 +0000,-20.00,GBP,-23.00,EUR,eating_out,CAFE",
    "currency columns": "Account Type,Account Number,Transaction Date,Cheque Number,"
    "Description 1,Description 2,CAD$,USD$\n"
    "Chequing,01234-5678,1/14/2026,,ACME,,1234.50,,\nChequing,01234-5678,1/15/2026,,CAFE,,-20.00,,",
    "camel case": "postedDate,transactionDate,transactionAmount,payeeName\n"
    "2026-01-16,2026-01-14,1234.5,ACME\n2026-01-17,2026-01-15,-20,CAFE",
    "starred headings": "*Date,*Amount,Payee,Description,Reference\n14/01/26,1234.50,ACME,,1\n15/01/26,-20.00,CAFE,,2",
    "abbreviated": "Date,Narration,Chq./Ref.No.,Value Dt,Withdrawal Amt.,Deposit Amt.,Closing Balance\n"
    "********,********,****,****,****,****,****\n"
    "14/01/26,ACME,0001,14/01/26,,1234.50,1334.50\n15/01/26,CAFE,0002,15/01/26,20.00,,1314.50",
    "german with titles": '"Kontonummer:";"DE12345678901234567890 / Girokonto";\n\n"Von:";"01.01.2026";\n'
    '"Kontostand vom 15.01.2026:";"1.314,50 EUR";\n\n'
    '"Buchungstag";"Wertstellung";"Auftraggeber / Begünstigter";"Kontonummer";"Betrag (EUR)";\n'
    '"15.01.2026";"16.01.2026";"CAFE";"DE11";"-20,00";\n"14.01.2026";"14.01.2026";"ACME";"DE22";"1.234,50";',
    "german with unnamed mark": '"Buchungstag";"Valuta";"Vorgang/Verwendungszweck";"Währung";"Umsatz";" "\n'
    '"14.01.2026";"14.01.2026";"ACME\n'
    'Rechnung 7";"EUR";"1.234,50";"H"\n"15.01.2026";"15.01.2026";"CAFE";"EUR";"20,00";"S"\n\n'
    '"13.01.2026";;"Anfangssaldo";"EUR";"100,00";"H"\n"15.01.2026";;"Endsaldo";"EUR";"1.314,50";"H"',
    "german with open rows": '"Buchungstag";"Wertstellung (Valuta)";"Vorgang";"Buchungstext";"Umsatz in EUR";\n'
    '"offen";"--";"Kartenverfügung";"SHOP";"-5,00";\n"15.01.2026";"15.01.2026";"Lastschrift";"CAFE";"-20,00";\n'
    '"14.01.2026";"14.01.2026";"Gutschrift";"ACME";"1.234,50";\n\n"Alter Kontostand";"100,00 EUR";',
    "dutch": '"Datum","Naam / Omschrijving","Rekening","Tegenrekening","Code","Af Bij","Bedrag (EUR)","Mededelingen"\n'
    '"20260115","CAFE","NL01BANK01","","BA","Af","20,00",""\n'
    '"20260114","ACME","NL01BANK01","NL02","OV","Bij","1234,50",""',
    "french": "Date opération;Date de valeur;Libellé;Débit euros;Crédit euros\n"
    "14/01/2026;13/01/2026;ACME;;1\u202f234,50\n15/01/2026;16/01/2026;CAFE;20,00;",
    "french compact": "dateOp;dateVal;label;category;amount;accountNum;accountbalance\n"
    '2026-01-14;2026-01-13;"ACME";"Virements";"1 234,50";00040;1314.5\n'
    '2026-01-15;2026-01-15;"CAFE";"Vie";-20,00;00040;1314.5',
    "spanish": "F. Valor;F. Operación;Concepto;Importe (€);Saldo (€)\n"
    "13/01/2026;14/01/2026;ACME;1.234,50;1.334,50\n16/01/2026;15/01/2026;CAFE;-20,00;1.314,50",
    "italian": "Data contabile;Data valuta;Entrate;Uscite;Descrizione\n14/01/2026;13/01/2026;1.234,50;;ACME\n"
    "15/01/2026;15/01/2026;;-20,00;CAFE",
    "portuguese": "Data mov. ;Data valor ;Descrição ;Débito ;Crédito ;Saldo contabilístico ;\n"
    "15-01-2026;15-01-2026;CAFE;20,00;;1.314,50;\n14-01-2026;14-01-2026;ACME;;1.234,50;1.334,50;",
    "swedish": "sep=;\nReskontradatum;Transaktionsdatum;Text;Belopp;Saldo\n"
    "2026-01-16;2026-01-15;CAFE;\u221220,00 kr;1 314,50 kr\n2026-01-15;2026-01-14;ACME;1 234,50 kr;1 334,50 kr",
    "norwegian": '"Dato";"Forklaring";"Rentedato";"Ut fra konto";"Inn på konto"\n'
    '"14.01.2026";"ACME";"15.01.2026";"";"1.234,50"\n"15.01.2026";"CAFE";"16.01.2026";"20,00";""',
    "finnish": "Kirjauspäivä;Arvopäivä;Määrä EUROA;Laji;Selitys;Saaja/Maksaja\n"
    "14.1.2026;14.1.2026;+1234,50;710;TILISIIRTO;ACME\n15.1.2026;15.1.2026;-20,00;162;KORTTIOSTO;CAFE",
    "polish": "#Data operacji;#Data księgowania;#Opis operacji;#Kwota;#Saldo po operacji;\n"
    "2026-01-14;2026-01-15;ACME;1 234,50 PLN;1 334,50 PLN;\n2026-01-15;2026-01-16;CAFE;-20,00 PLN;1 314,50 PLN;\n\n"
    ";;;#Saldo końcowe;1 314,50 PLN;",
    "czech": "Datum provedení;Číslo účtu;Zpráva;VS;Zaúčtovaná částka;Měna účtu;Původní částka a měna\n"
    "14. 1. 2026;123/0100;ACME;77;1 234,50;CZK;\n15. 1. 2026;123/0100;CAFE;;-20,00;CZK;-0,80",
    "swiss": "Buchungsdatum;Avisierungstext;Gutschrift in CHF;Lastschrift in CHF;Valuta;Saldo in CHF\n"
    "15.01.2026;CAFE;;-20;15.01.2026;1'314.5\n14.01.2026;ACME;1'234.5;;14.01.2026;1'334.5",
    "unknown language": "Kuupäev;Selgitus;Viide;Jääk;Käive\n14.01.2026;ACME;1001;1334,50;1234,50\n"
    "15.01.2026;CAFE;1002;1314,50;-20,00",
    "aligned text": "Date         Description      Amount\n14/01/2026   ACME PTY LTD     1,234.50\n"
    "15/01/2026   CAFE               -20.00",
    "aligned text with empty cells": "Date         Description          Debit     Credit\n"
    "14/01/2026   ACME                         1,234.50\n15/01/2026   CAFE  SYDNEY         20.00",
    "card with no header and a balance owed": "01/14/2026,ACME PAYMENT - THANK YOU,,1234.50,100.00\n"
    "01/15/2026,CAFE,20.00,,120.00",
    "net of tax": "Date,Description,Net,GST,Gross\n14/01/2026,ACME,1122.27,112.23,1234.50\n"
    "15/01/2026,CAFE,-18.18,-1.82,-20.00",
    "gaps that do not line up": "Date  Description  Amount  Balance\n"
    "14/01/2026  ACME PTY LTD SYDNEY  1234.50  1334.50\n"
    "15/01/2026  CAFE  -20  1314.50",
    "saved from one column": '"Date,Details,Amount"\n"14/01/2026,""ACME, INC"",1234.50"\n"15/01/2026,CAFE,-20.00"',
    "pending section": "Pending transactions\nDate,Details,Amount\n16/01/2026,SHOP,-5.00\n\nPosted transactions\n"
    "Date,Details,Amount\n14/01/2026,ACME,1234.50\n15/01/2026,CAFE,-20.00",
    "dated total": "Date,Details,Debit/Credit\n14/01/2026,ACME,1234.50\n15/01/2026,CAFE,-20.00\n"
    "31/01/2026,Total,1214.50",
    "trailing minus": "Date|Details|Amount\n14JAN2026|ACME|1234.50\n15JAN2026|CAFE|20.00-",
    "accounting format": "Date,Details,Amount\n"
    '"Wednesday, January 14, 2026",ACME," $1,234.50 "\n"Jan 15th, 2026",CAFE, $(20.00)',
    "kept as text": 'Date,Details,Amount\n\'14/01/2026,ACME,\'1234.50\n="15/01/2026",CAFE,="-20.00"',
    "spreadsheet day numbers": "Date,Details,Amount\n46036,ACME,1234.5\n46037,CAFE,-20",
    "year first, two digits": "Datum;Text;Belopp\n26-01-14;ACME;1234,50\n26-01-15;CAFE;-20,00",
    "card with credits negative": "Status,Date,Description,Debit,Credit\n"
    "Cleared,01/14/2026,ACME,,-1234.50\nCleared,01/15/2026,CAFE,20.00,",
    "card with its holder named": "Transaction Date,Description,Type,Amount (USD),Purchased By\n"
    "01/15/2026,CAFE,Purchase,20.00,J\n01/14/2026,ACME,Payment,-1234.50,J",
    "card with its number": "Card #,Transaction Date,Amount,Description\n"
    "'51',20260114,-1234.5,ACME\n'51',20260115,20,CAFE",
    "card with no header": '15 Jan 26,CAFE LEEDS,,20.00\n14 Jan 26,"ACME Payment, Thank You",-1234.50,',
    "two cards and an authorisation": "Date,Amount,Account Number,,Transaction Type,Transaction Details,Balance\n"
    "16 Jan 26,-5.00,Card ending 11,,PURCHASE AUTHORISATION,SHOP,1309.50\n"
    "15 Jan 26,-20.00,Card ending 11,,CREDIT CARD PURCHASE,CAFE,\n"
    "14 Jan 26,1234.50,Card ending 22,,CREDIT CARD REFUND,ACME,",
    "the other party's account": "Buchungsdatum;Zahlungsempfänger*in;Verwendungszweck;IBAN;Betrag (€)\n"
    "15.01.26;CAFE;Karte;DE02;-20\n14.01.26;ACME;Rechnung;DE03;1.234,5",
    "a ledger's accounts": "Date,Payee,Payment,Deposit,Balance,Account\n"
    "01/15/2026,CAFE,20.00,,1314.50,Meals\n01/14/2026,ACME,,1234.50,1334.50,Sales",
    "a balance on each side": "Transactiedatum;Beginsaldo;Eindsaldo;Transactiebedrag;Omschrijving\n"
    "20260114;100;1334,5;1234,5;ACME\n20260115;1334,5;1314,5;-20;CAFE",
    "holds that move no money": "Date,Name,Status,Net,Balance Impact\n14/01/2026,ACME,Completed,1234.50,Credit\n"
    "15/01/2026,CAFE,Completed,-20.00,Memo\n15/01/2026,CAFE,Completed,-20.00,Debit",
    "pending before its date": "Date,Description,Amount\nPENDING - 01/16/2026,SHOP,- $5\n"
    "2026-01-15,CAFE,- $20\n2026-01-14,ACME,+ $1234.5",
    "payments and deposits": "Date,Description,Type,Amount\n"
    "14/01/2026,ACME,Deposit,1234.50\n15/01/2026,CAFE,Payment,20",
    "turnover lines": "Date,Details,Amount,Debit/Credit\n14.01.2026,ACME,1234.50,K\n15.01.2026,CAFE,20.00,D\n"
    "31.01.2026,Turnover,20.00,D\n31.01.2026,Turnover,1234.50,K\n31.01.2026,closing balance,1314.50,K",
    "summary below": "Date,Narration,Withdrawal,Deposit\n14/01/26,ACME,,1234.50\n15/01/26,CAFE,20.00,\n\n"
    "Opening Balance,,Debits,Credits\n100.00,,20.00,1234.50",
    "whole cents": "date,description,amount_cents\n2026-01-14,ACME,123450\n2026-01-15,CAFE,-2000",
    "times with dots": "Date;Text;Amount\n14.01.2026 10.30.00;ACME;1234,50\n15.01.2026 9.05;CAFE;-20,00",
    "day numbers with times": "Date,Details,Amount\n46036.75,ACME,1234.5\n46037,CAFE,-20",
    "tabs and a stray quote": 'Date\tDetails\tAmount\n14/01/2026\t"ACME\t1234.50\n"15/01/2026"\tCAFE 12"\t-20.00',
    "web page": "<html><body><table><tr><td colspan=3>Statement</td></tr><tr><th>Date<th>Details<th>Amount"
    "<tr><td>14/01/2026<td>ACME<br>PTY<td>1,234.50<tr><td>15/01/2026<td>CAFE<td>&minus;20.00</table></body></html>",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_reads_with_no_set_up(name):
    reading = read_text(LAYOUTS[name])

    assert dated_amounts(reading) == ["2026-01-14 1234.50", "2026-01-15 -20.00"]
    assert "ACME" in reading.rows["description"][0]
    assert "CAFE" in reading.rows["description"][1]
    assert reading.rows["account"].n_unique() == 1
    assert not reading.breaks


@pytest.mark.parametrize(
    ("headings", "money_in", "money_out"),
    [("Debit,Credit", ",{}", "{},"), ("Amount", "{}", "-{}"), ("Amount,Dr/Cr", "{},CR", "{},DR")],
)
def test_a_balance_may_have_its_mark_in_a_column_of_its_own(headings, money_in, money_out):
    moves = [(100, 150), (-400, -250), (10, -240), (500, 260), (-10, 250)]
    lines = [
        f"{day}/03/2026,ACME,{(money_in if move > 0 else money_out).format(f'{abs(move)}.00')},"
        f"{abs(balance)}.00,{'CR' if balance > 0 else 'Dr'}"
        for day, (move, balance) in enumerate(moves, 13)
    ]
    reading = read_text("\n".join([f"Date,Description,{headings},Balance,Dr/Cr", *lines]))
    assert reading.rows.select("amount", "balance").rows() == [(move * 100, balance * 100) for move, balance in moves]
    assert reading.warnings == []


def test_a_history_of_transfers_takes_the_accounts_own_side_of_each():
    reading = read_text(
        "ID,Status,Direction,Created on,Source fee amount,Source name,Source amount (after fees),Source currency,"
        "Target name,Target amount (after fees),Target currency,Reference\n"
        "T-4,CANCELLED,OUT,2026-03-20 09:00:00,2.00,Reef Tiles,700.00,AUD,Kelp Ltd,460.00,USD,inv 9\n"
        "T-3,COMPLETED,OUT,2026-03-18 09:00:00,4.50,Reef Tiles,1000.00,AUD,Kelp Ltd,655.00,USD,inv 8\n"
        "T-2,COMPLETED,NEUTRAL,2026-03-16 09:00:00,1.00,Reef Tiles,100.00,AUD,Reef Tiles,65.00,USD,\n"
        "T-1,COMPLETED,IN,2026-03-14 09:00:00,3.00,Tern Cafe,1600.00,EUR,Reef Tiles,2500.00,AUD,job 3\n"
    )

    assert reading.rows.select("amount", "currency", "description").rows() == [
        (250000, "AUD", "Tern Cafe job 3"),
        (-10100, "AUD", "Reef Tiles"),
        (-100450, "AUD", "Kelp Ltd inv 8"),
        (6500, "USD", "Reef Tiles"),
    ]
