module shop {
    uses shop.Rate;
    provides shop.Rate with shop.Rate.Usual;
}
