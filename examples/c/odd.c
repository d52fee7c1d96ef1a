int is_odd(long number)
{
    return number % 2 != 0;
}
