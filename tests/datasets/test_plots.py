import warnings

from matplotlib.font_manager import fontManager

from pavinv.datasets.output.plots import new_figure, picture


def drawn(title):
    figure, (panel,) = new_figure(height=1)
    panel.set_title(title)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return picture(figure, "").png, panel.title.get_fontfamily()


def test_chinese_names_give_no_warning():
    drawn("沥青层")


def test_a_letter_that_the_house_font_lacks_comes_from_another():
    # matplotlib's own STIX fonts have these two, so the test needs no installed font.
    (first, families), (second, _) = drawn("Ⓐ"), drawn("Ⓑ")
    assert families[-1] in fontManager.get_font_names()
    assert first != second  # as two boxes would not be
