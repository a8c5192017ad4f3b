-- The customers by what they have spent: a group, a join and a total order, which are four jobs.
sales = LOAD '$sales' USING PigStorage(',')
    AS (id:long, day:chararray, customer:chararray, amount:long, note:chararray);
customers = LOAD '$customers' USING PigStorage(',') AS (customer:chararray, name:chararray);

large = FILTER sales BY amount >= 1000;
by_customer = GROUP large BY customer PARALLEL 2;
totals = FOREACH by_customer
    GENERATE group AS customer, COUNT(large) AS orders, SUM(large.amount) AS total, MAX(large.day) AS latest;

joined = JOIN totals BY customer, customers BY customer PARALLEL 2;
named = FOREACH joined GENERATE totals::customer AS customer, UPPER(name) AS name, orders, total, latest;
ranked = ORDER named BY total DESC, customer PARALLEL 2;
STORE ranked INTO 'out';
