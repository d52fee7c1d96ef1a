module shop {
    requires static lombok;
}
