import io

import pypdfium2
import pytest

from tests.transactions.formats.drawn_statements import HOLDER, LAYOUTS, draw
from transactions.formats.readers import read


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_is_read_with_no_question(name):
    drawn = draw(name)

    reading = read(drawn.data)

    assert sorted(reading.rows.select("date", "amount").rows()) == drawn.rows
    assert [account.currency for account in reading.accounts] == ["AUD"] * drawn.accounts
    assert reading.holders == ([HOLDER] if LAYOUTS[name].get("holder", True) else [])
    assert (reading.reconciled, reading.warnings) == (True, [])


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_statement_with_a_page_taken_out_is_never_accepted_in_silence(name):
    document, file = pypdfium2.PdfDocument(draw(name, count=180).data), io.BytesIO()
    assert len(document) > 1
    document.del_page(1)
    document.save(file)

    assert read(file.getvalue()).warnings
