"""Write a CSV of orders as a warehouse would: typed, in parts, and with the status in the folders' names.

Usage: spark-submit warehouse.py CSV FOLDER
"""

import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

spark = SparkSession.builder.config("spark.sql.session.timeZone", "Asia/Shanghai").getOrCreate()
orders = spark.read.csv(sys.argv[1], header=True)
typed = orders.withColumn("amount", sql.col("amount").cast("decimal(20,4)")).withColumn("paid_at", sql.col("paid_at").cast("timestamp"))
typed.repartition(2).write.partitionBy("status").parquet(sys.argv[2])
